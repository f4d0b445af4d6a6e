// Generated from the server's Go types. Do not edit.

import type { TurnError } from "./TurnError.js";

/** ErrorNotification is a failure during a turn. Unless it will be retried, the turn ends with it. */
export type ErrorNotification = {
  threadId: string;
  turnId: string;
  error: TurnError;
  willRetry: boolean;
};
