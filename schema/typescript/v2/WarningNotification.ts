// Generated from the server's Go types. Do not edit.

/** WarningNotification is something that the user should know, though work goes on. */
export type WarningNotification = {
  message: string;
  threadId: string | null;
};
