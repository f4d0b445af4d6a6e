// Generated from the server's Go types. Do not edit.

/** PermissionProfileSummary is one profile. */
export type PermissionProfileSummary = {
  id: string;
  /** `allowed` is false if the requirements rule the profile out, or it cannot be enforced. */
  allowed: boolean;
  description: string | null;
};
