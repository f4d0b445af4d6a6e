// Generated from the server's Go types. Do not edit.

import type { DynamicToolCallOutputContentItem } from "./DynamicToolCallOutputContentItem.js";

/** DynamicToolCallResponse is what the model gets as the call's result. */
export type DynamicToolCallResponse = {
  contentItems: Array<DynamicToolCallOutputContentItem>;
  success: boolean;
};
