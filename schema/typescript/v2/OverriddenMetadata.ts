// Generated from the server's Go types. Do not edit.

import type { ConfigLayerMetadata } from "./ConfigLayerMetadata.js";
import type { JsonValue } from "../serde_json/JsonValue.js";

/** OverriddenMetadata is the layer that hides a write, and the value that holds instead. */
export type OverriddenMetadata = {
  message: string;
  overridingLayer: ConfigLayerMetadata;
  effectiveValue: JsonValue;
};
