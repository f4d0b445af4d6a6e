// Generated from the server's Go types. Do not edit.

/** ThreadSourceKind is what began a thread. "subAgent" stands for all kinds of sub-agent. */
export type ThreadSourceKind = "cli" | "vscode" | "exec" | "appServer" | "subAgent" | "subAgentReview" | "subAgentCompact" | "subAgentThreadSpawn" | "subAgentOther" | "unknown";
