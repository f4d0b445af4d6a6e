// Generated from the server's Go types. Do not edit.

/** ReasoningSummaryTextDeltaNotification is more of one part of a reasoning summary. */
export type ReasoningSummaryTextDeltaNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  delta: string;
  summaryIndex: number;
};
