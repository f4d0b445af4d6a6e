// Generated from the server's Go types. Do not edit.

/** AgentMessageDeltaNotification is more of the model's message. */
export type AgentMessageDeltaNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  delta: string;
};
