// Generated from the server's Go types. Do not edit.

import type { Turn } from "./Turn.js";

/** TurnCompletedNotification closes a turn, which is on disk by then. Its items are the final answer. */
export type TurnCompletedNotification = {
  threadId: string;
  turn: Turn;
};
