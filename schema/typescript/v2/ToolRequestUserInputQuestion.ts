// Generated from the server's Go types. Do not edit.

import type { ToolRequestUserInputOption } from "./ToolRequestUserInputOption.js";

/** ToolRequestUserInputQuestion is one question. */
export type ToolRequestUserInputQuestion = {
  id: string;
  header: string;
  question: string;
  /** `isOther` allows an answer in the user's own words. */
  isOther: boolean;
  isSecret: boolean;
  options: Array<ToolRequestUserInputOption>;
};
