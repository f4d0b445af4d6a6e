// Generated from the server's Go types. Do not edit.

import type { ExperimentalFeature } from "./ExperimentalFeature.js";

/** ExperimentalFeatureListResponse is one page of features. */
export type ExperimentalFeatureListResponse = {
  data: Array<ExperimentalFeature>;
  nextCursor: string | null;
};
