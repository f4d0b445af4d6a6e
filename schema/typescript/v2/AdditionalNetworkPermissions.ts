// Generated from the server's Go types. Do not edit.

/** AdditionalNetworkPermissions is the network part of wider access. */
export type AdditionalNetworkPermissions = {
  enabled: boolean | null;
};
