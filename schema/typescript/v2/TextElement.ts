// Generated from the server's Go types. Do not edit.

import type { ByteRange } from "./ByteRange.js";

/** TextElement is a marked span of text. */
export type TextElement = {
  byteRange: ByteRange;
  placeholder: string | null;
};
