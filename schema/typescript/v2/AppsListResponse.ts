// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** AppsListResponse is always empty. */
export type AppsListResponse = {
  data: Array<JsonValue>;
  nextCursor: string | null;
};
