// Generated from the server's Go types. Do not edit.

import type { Thread } from "./Thread.js";

/** ThreadListResponse is a page of threads, without their turns. */
export type ThreadListResponse = {
  data: Array<Thread>;
  /** `backwardsCursor` pages from the start of this page in the other direction. */
  backwardsCursor: string | null;
  nextCursor: string | null;
};
