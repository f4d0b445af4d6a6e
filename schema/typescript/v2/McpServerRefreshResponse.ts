// Generated from the server's Go types. Do not edit.

/**
 * McpServerRefreshResponse says that every loaded thread is bringing its servers in line with the
 * configuration.
 */
export type McpServerRefreshResponse = Record<string, never>;
