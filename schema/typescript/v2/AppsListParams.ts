// Generated from the server's Go types. Do not edit.

/** AppsListParams lists hosted apps. */
export type AppsListParams = Record<string, never>;
