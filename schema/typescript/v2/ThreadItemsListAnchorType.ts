// Generated from the server's Go types. Do not edit.

/** ThreadItemsListAnchorType is what an anchor points at. */
export type ThreadItemsListAnchorType = "item";
