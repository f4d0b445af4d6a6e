// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** ThreadInjectItemsParams adds Responses API items to the model's history. The transcript does not show them. */
export type ThreadInjectItemsParams = {
  threadId: string;
  items: Array<JsonValue>;
};
