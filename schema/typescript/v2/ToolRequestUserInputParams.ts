// Generated from the server's Go types. Do not edit.

import type { ToolRequestUserInputQuestion } from "./ToolRequestUserInputQuestion.js";

/** ToolRequestUserInputParams puts the model's questions to the user, in plan mode. */
export type ToolRequestUserInputParams = {
  threadId: string;
  turnId: string;
  itemId: string;
  questions: Array<ToolRequestUserInputQuestion>;
  /** `isBlocking` is always true: the turn waits for the answers. */
  isBlocking: boolean;
};
