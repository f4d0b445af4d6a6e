// Generated from the server's Go types. Do not edit.

/** ToolRequestUserInputOption is a ready answer. */
export type ToolRequestUserInputOption = {
  label: string;
  description: string;
};
