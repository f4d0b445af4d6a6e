// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";

/** RawResponseItemCompletedNotification is an entry of the model's history, as a Responses API item. */
export type RawResponseItemCompletedNotification = {
  threadId: string;
  turnId: string;
  item: JsonValue;
};
