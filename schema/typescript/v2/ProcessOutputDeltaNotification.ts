// Generated from the server's Go types. Do not edit.

import type { ProcessOutputStream } from "./ProcessOutputStream.js";

/** ProcessOutputDeltaNotification is the next piece of a process's output. */
export type ProcessOutputDeltaNotification = {
  processHandle: string;
  stream: ProcessOutputStream;
  deltaBase64: string;
  /** `capReached` marks the last piece of a stream that was cut short. */
  capReached: boolean;
};
