// Generated from the server's Go types. Do not edit.

/** TurnItemsView is how many of a turn's items are given: none, its prompt and its answer, or all. */
export type TurnItemsView = "notLoaded" | "summary" | "full";
