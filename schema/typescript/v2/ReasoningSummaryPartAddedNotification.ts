// Generated from the server's Go types. Do not edit.

/** ReasoningSummaryPartAddedNotification begins a new part of a reasoning summary. */
export type ReasoningSummaryPartAddedNotification = {
  threadId: string;
  turnId: string;
  itemId: string;
  summaryIndex: number;
};
