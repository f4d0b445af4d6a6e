// Generated from the server's Go types. Do not edit.

/**
 * ThreadSortKey orders threads by their creation or by their last write, which is also their recency.
 * There are no sections, so "section_position" is the order of creation.
 */
export type ThreadSortKey = "created_at" | "updated_at" | "recency_at" | "section_position";
