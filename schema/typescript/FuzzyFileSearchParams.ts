// Generated from the server's Go types. Do not edit.

/** FuzzyFileSearchParams finds the 50 paths that best fit a query. What Git ignores is left out. */
export type FuzzyFileSearchParams = {
  /** `query` has at most 256 characters. Those of each word must occur in a path in order, in any case. */
  query: string;
  roots: Array<string>;
  /** `cancellationToken` ends a running search that has the same token. That one answers with no files. */
  cancellationToken?: string | null;
};
