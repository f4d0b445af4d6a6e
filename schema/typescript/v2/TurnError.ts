// Generated from the server's Go types. Do not edit.

import type { CodexErrorInfo } from "./CodexErrorInfo.js";

/** TurnError is why a turn, or one attempt in it, failed. */
export type TurnError = {
  message: string;
  additionalDetails: string | null;
  codexErrorInfo: CodexErrorInfo | null;
};
