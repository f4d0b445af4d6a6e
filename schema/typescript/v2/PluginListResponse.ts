// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** PluginListResponse is always empty. */
export type PluginListResponse = {
  marketplaces: Array<JsonValue>;
  marketplaceLoadErrors: Array<JsonValue>;
  featuredPluginIds: Array<string>;
};
