// Generated from the server's Go types. Do not edit.

/** SandboxMode names a sandbox whose details come from the configuration. */
export type SandboxMode = "read-only" | "workspace-write" | "danger-full-access";
