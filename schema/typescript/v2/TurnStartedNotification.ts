// Generated from the server's Go types. Do not edit.

import type { Turn } from "./Turn.js";

/** TurnStartedNotification opens a turn. */
export type TurnStartedNotification = {
  threadId: string;
  turn: Turn;
};
