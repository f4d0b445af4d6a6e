// Generated from the server's Go types. Do not edit.

import type { ConfigLayerSource } from "./ConfigLayerSource.js";

/** ConfigLayerMetadata names a layer. Its version changes whenever one of its values does. */
export type ConfigLayerMetadata = {
  name: ConfigLayerSource;
  version: string;
};
