// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** AppsInstalledResponse is always empty. */
export type AppsInstalledResponse = {
  apps: Array<JsonValue>;
};
