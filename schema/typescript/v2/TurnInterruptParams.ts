// Generated from the server's Go types. Do not edit.

/** TurnInterruptParams ends a turn, withdraws its questions and stops the commands that it waits for. */
export type TurnInterruptParams = {
  threadId: string;
  turnId: string;
};
