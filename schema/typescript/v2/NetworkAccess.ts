// Generated from the server's Go types. Do not edit.

/** NetworkAccess is what an external sandbox does about the network. */
export type NetworkAccess = "restricted" | "enabled";
