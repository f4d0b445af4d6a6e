// Generated from the server's Go types. Do not edit.

/** FuzzyFileSearchSessionCompletedNotification says that the last matches are final. */
export type FuzzyFileSearchSessionCompletedNotification = {
  sessionId: string;
};
