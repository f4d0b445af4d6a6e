// Generated from the server's Go types. Do not edit.

/** GitInfo is the state of the repository when a thread began. */
export type GitInfo = {
  branch: string | null;
  originUrl: string | null;
  sha: string | null;
};
