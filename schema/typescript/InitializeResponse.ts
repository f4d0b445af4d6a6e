// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "./AbsolutePathBuf.js";

/** InitializeResponse describes the server. */
export type InitializeResponse = {
  /** `userAgent` begins with the client's name and the Codex release whose protocol is spoken. */
  userAgent: string;
  codexHome: AbsolutePathBuf;
  platformFamily: string;
  platformOs: string;
};
