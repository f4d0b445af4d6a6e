// Generated from the server's Go types. Do not edit.

import type { FuzzyFileSearchResult } from "./FuzzyFileSearchResult.js";

/** FuzzyFileSearchSessionUpdatedNotification holds the matches for a session's query, best first. */
export type FuzzyFileSearchSessionUpdatedNotification = {
  sessionId: string;
  query: string;
  files: Array<FuzzyFileSearchResult>;
};
