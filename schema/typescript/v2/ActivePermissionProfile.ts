// Generated from the server's Go types. Do not edit.

/** ActivePermissionProfile names the permission profile that a sandbox came from. */
export type ActivePermissionProfile = {
  id: string;
  extends: string | null;
};
