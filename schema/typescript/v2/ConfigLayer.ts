// Generated from the server's Go types. Do not edit.

import type { ConfigLayerSource } from "./ConfigLayerSource.js";
import type { JsonValue } from "../serde_json/JsonValue.js";

/** ConfigLayer is one layer with its own keys. */
export type ConfigLayer = {
  name: ConfigLayerSource;
  version: string;
  config: JsonValue;
  /** `disabledReason` says why a project's layer is not in force. */
  disabledReason: string | null;
};
