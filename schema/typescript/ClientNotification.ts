// Generated from the server's Go types. Do not edit.

/** Notifications from the client. */
export type ClientNotification =
  | {
      method: "initialized";
      params?: Record<string, never> | null;
    };
