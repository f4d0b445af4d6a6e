// Generated from the server's Go types. Do not edit.

import type { Turn } from "./Turn.js";

/** ThreadTurnsListResponse is a page of turns. */
export type ThreadTurnsListResponse = {
  data: Array<Turn>;
  /** `backwardsCursor` pages from the start of this page in the other direction. */
  backwardsCursor: string | null;
  nextCursor: string | null;
};
