// Generated from the server's Go types. Do not edit.

import type { FuzzyFileSearchMatchType } from "./FuzzyFileSearchMatchType.js";

/** FuzzyFileSearchResult is one match. */
export type FuzzyFileSearchResult = {
  root: string;
  /** `path` is relative to the root. */
  path: string;
  match_type: FuzzyFileSearchMatchType;
  file_name: string;
  score: number;
  /** `indices` are the positions of the matched characters in the path, counted in code points. */
  indices: Array<number>;
};
