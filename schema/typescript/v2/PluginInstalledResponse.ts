// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** PluginInstalledResponse is always empty. */
export type PluginInstalledResponse = {
  marketplaces: Array<JsonValue>;
  marketplaceLoadErrors: Array<JsonValue>;
};
