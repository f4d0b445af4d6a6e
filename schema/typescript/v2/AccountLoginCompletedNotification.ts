// Generated from the server's Go types. Do not edit.

/** AccountLoginCompletedNotification follows the answer to account/login/start. */
export type AccountLoginCompletedNotification = {
  success: boolean;
  error: string | null;
  loginId: string | null;
};
