// Generated from the server's Go types. Do not edit.

/** PermissionProfileListParams lists the built-in permission profiles, then the configured ones. */
export type PermissionProfileListParams = {
  /** `cursor` is the nextCursor of the page before. */
  cursor?: string | null;
  /** `cwd` adds those of the project that holds this folder. */
  cwd?: string | null;
  limit?: number | null;
};
