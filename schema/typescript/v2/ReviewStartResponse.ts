// Generated from the server's Go types. Do not edit.

import type { Turn } from "./Turn.js";

/** ReviewStartResponse is the review's turn. */
export type ReviewStartResponse = {
  turn: Turn;
  reviewThreadId: string;
};
