// Generated from the server's Go types. Do not edit.

/** NetworkApprovalProtocol is how a command reached the proxy. "https" stands for any CONNECT tunnel. */
export type NetworkApprovalProtocol = "http" | "https" | "socks5Tcp";
