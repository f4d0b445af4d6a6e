// Generated from the server's Go types. Do not edit.

import type { Config } from "./Config.js";
import type { ConfigLayer } from "./ConfigLayer.js";
import type { ConfigLayerMetadata } from "./ConfigLayerMetadata.js";

/**
 * ConfigReadResponse is the configuration and where each value came from. Tokens, headers and
 * environment values read as "<redacted>", and writing that text back leaves them as they are.
 */
export type ConfigReadResponse = {
  config: Config;
  /** `origins` is keyed by dotted path. */
  origins: { [key in string]?: ConfigLayerMetadata };
  /** `layers` are highest first, or null unless asked for. */
  layers: Array<ConfigLayer> | null;
};
