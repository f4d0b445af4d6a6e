// Generated from the server's Go types. Do not edit.

import type { TextPosition } from "./TextPosition.js";

/** TextRange is a span of a file. */
export type TextRange = {
  start: TextPosition;
  end: TextPosition;
};
