// Generated from the server's Go types. Do not edit.

import type { ToolRequestUserInputAnswer } from "./ToolRequestUserInputAnswer.js";

/** ToolRequestUserInputResponse holds the answers by question id. */
export type ToolRequestUserInputResponse = {
  answers: { [key in string]?: ToolRequestUserInputAnswer };
};
