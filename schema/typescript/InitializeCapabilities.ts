// Generated from the server's Go types. Do not edit.

/** InitializeCapabilities is what the client asks of the connection. */
export type InitializeCapabilities = {
  /** `experimentalApi` lets the client send experimental methods, fields and variants. */
  experimentalApi?: boolean | null;
  /** `optOutNotificationMethods` are exact names of notifications that the client does not want. */
  optOutNotificationMethods?: Array<string> | null;
};
