// Generated from the server's Go types. Do not edit.

/** SortDirection orders a page. */
export type SortDirection = "asc" | "desc";
