// Generated from the server's Go types. Do not edit.

import type { ReasoningEffort } from "./ReasoningEffort.js";

/** Settings are the model settings of a collaboration mode. */
export type Settings = {
  model: string;
  /** `developer_instructions` replace the server's own text for the mode. */
  developer_instructions: string | null;
  /** `reasoning_effort` goes back to the model's default if it is null. */
  reasoning_effort: ReasoningEffort | null;
};
