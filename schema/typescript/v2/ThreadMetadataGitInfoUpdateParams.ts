// Generated from the server's Go types. Do not edit.

/** ThreadMetadataGitInfoUpdateParams keeps a field that is left out, and clears one that is null. */
export type ThreadMetadataGitInfoUpdateParams = {
  branch?: string | null;
  originUrl?: string | null;
  sha?: string | null;
};
