// Generated from the server's Go types. Do not edit.

/** ToolRequestUserInputAnswer is what the user chose or wrote. */
export type ToolRequestUserInputAnswer = {
  answers: Array<string>;
};
