// Generated from the server's Go types. Do not edit.

/** ExperimentalFeatureListParams lists the keys of [features] that this server obeys. */
export type ExperimentalFeatureListParams = {
  /** `cursor` is the nextCursor of the page before. */
  cursor?: string | null;
  limit?: number | null;
  /** `threadId` gives their state in a loaded thread. */
  threadId?: string | null;
};
