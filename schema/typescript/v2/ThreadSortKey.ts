// Generated from the server's Go types. Do not edit.

/** ThreadSortKey orders threads by their creation or by their last write, which is also their recency. */
export type ThreadSortKey = "created_at" | "updated_at" | "recency_at";
