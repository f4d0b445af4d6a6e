// Generated from the server's Go types. Do not edit.

/** SandboxWorkspaceWrite tunes the workspace-write mode. */
export type SandboxWorkspaceWrite = {
  exclude_slash_tmp: boolean;
  exclude_tmpdir_env_var: boolean;
  network_access: boolean;
  writable_roots: Array<string>;
};
