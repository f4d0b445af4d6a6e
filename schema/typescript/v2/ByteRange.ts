// Generated from the server's Go types. Do not edit.

/** ByteRange is a span of UTF-8 bytes, its end excluded. */
export type ByteRange = {
  start: number;
  end: number;
};
