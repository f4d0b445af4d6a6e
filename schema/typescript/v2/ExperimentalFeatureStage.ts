// Generated from the server's Go types. Do not edit.

/** ExperimentalFeatureStage is "beta" for a feature that the user must turn on. */
export type ExperimentalFeatureStage = "beta" | "stable";
