// Generated from the server's Go types. Do not edit.

import type { ThreadItemsListAnchorType } from "./ThreadItemsListAnchorType.js";

/** ThreadItemsListCursor is where a page of items begins: at a cursor of ours, or next to an item. */
export type ThreadItemsListCursor =
  | string
  /** This begins a page just past an item of the turn turnId. */
  | {
      type: ThreadItemsListAnchorType;
      itemId: string;
    };
