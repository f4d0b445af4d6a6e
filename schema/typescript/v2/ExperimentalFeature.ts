// Generated from the server's Go types. Do not edit.

import type { ExperimentalFeatureStage } from "./ExperimentalFeatureStage.js";

/** ExperimentalFeature is one key of [features]. */
export type ExperimentalFeature = {
  name: string;
  stage: ExperimentalFeatureStage;
  enabled: boolean;
  defaultEnabled: boolean;
  announcement: string | null;
  description: string | null;
  displayName: string | null;
};
