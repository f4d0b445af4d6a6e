// Generated from the server's Go types. Do not edit.

/** PluginListParams lists the plugins on offer. */
export type PluginListParams = Record<string, never>;
