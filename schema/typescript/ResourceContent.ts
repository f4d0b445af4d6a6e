// Generated from the server's Go types. Do not edit.

import type { JsonValue } from "./serde_json/JsonValue.js";

/** ResourceContent is a piece of a resource. It has either text or a blob, in base64. */
export type ResourceContent = {
  uri: string;
  _meta?: JsonValue;
  blob?: string | null;
  mimeType?: string;
  text?: string | null;
};
