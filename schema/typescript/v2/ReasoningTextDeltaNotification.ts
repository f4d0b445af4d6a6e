// Generated from the server's Go types. Do not edit.

/** ReasoningTextDeltaNotification is more of the model's reasoning itself. */
export type ReasoningTextDeltaNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  delta: string;
  contentIndex: number;
};
