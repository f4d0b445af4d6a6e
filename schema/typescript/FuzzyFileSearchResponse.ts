// Generated from the server's Go types. Do not edit.

import type { FuzzyFileSearchResult } from "./FuzzyFileSearchResult.js";

/** FuzzyFileSearchResponse holds the matches, best first. */
export type FuzzyFileSearchResponse = {
  files: Array<FuzzyFileSearchResult>;
};
