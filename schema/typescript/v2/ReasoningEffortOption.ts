// Generated from the server's Go types. Do not edit.

import type { ReasoningEffort } from "../ReasoningEffort.js";

/** ReasoningEffortOption is one level of effort that a model takes. */
export type ReasoningEffortOption = {
  reasoningEffort: ReasoningEffort;
  description: string;
};
