// Generated from the server's Go types. Do not edit.

/** FuzzyFileSearchMatchType is what a match is. */
export type FuzzyFileSearchMatchType = "file" | "directory";
