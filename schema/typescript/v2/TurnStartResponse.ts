// Generated from the server's Go types. Do not edit.

import type { Turn } from "./Turn.js";

/** TurnStartResponse is the turn that will handle the input. */
export type TurnStartResponse = {
  turn: Turn;
};
