// Generated from the server's Go types. Do not edit.

/** TextPosition is a place in a file. Lines and columns count from 1. */
export type TextPosition = {
  line: number;
  column: number;
};
