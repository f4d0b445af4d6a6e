// Generated from the server's Go types. Do not edit.

/** GuardianWarningNotification tells the user of a denial. It is not sent again on a resume. */
export type GuardianWarningNotification = {
  threadId: string;
  message: string;
};
