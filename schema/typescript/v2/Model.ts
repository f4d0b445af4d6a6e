// Generated from the server's Go types. Do not edit.

import type { InputModality } from "../InputModality.js";
import type { JsonValue } from "../serde_json/JsonValue.js";
import type { ReasoningEffort } from "../ReasoningEffort.js";
import type { ReasoningEffortOption } from "./ReasoningEffortOption.js";

/** Model is one model of a provider. */
export type Model = {
  id: string;
  model: string;
  displayName: string;
  description: string;
  hidden: boolean;
  isDefault: boolean;
  /** `supportedReasoningEfforts` is empty unless the model is known to reason. */
  supportedReasoningEfforts: Array<ReasoningEffortOption>;
  defaultReasoningEffort: ReasoningEffort;
  inputModalities: Array<InputModality>;
  supportsPersonality: boolean;
  additionalSpeedTiers: Array<string>;
  serviceTiers: Array<JsonValue>;
  availabilityNux: JsonValue;
  defaultServiceTier: string | null;
  /** `upgrade` and the fields after it are for Codex's hosted catalog, and are always null or empty. */
  upgrade: string | null;
  upgradeInfo: JsonValue;
};
