// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "../serde_json/JsonValue.js";
import type { MergeStrategy } from "./MergeStrategy.js";

/** ConfigEdit changes one key. */
export type ConfigEdit = {
  /** `keyPath` is dotted, with quotes around a part that holds a dot. */
  keyPath: string;
  /** `value` is the new value. Null removes the key. */
  value: JsonValue;
  mergeStrategy: MergeStrategy;
};
