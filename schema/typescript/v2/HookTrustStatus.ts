// Generated from the server's Go types. Do not edit.

/** HookTrustStatus says whether a hook may run: a managed or a trusted one does. */
export type HookTrustStatus = "managed" | "untrusted" | "trusted" | "modified";
