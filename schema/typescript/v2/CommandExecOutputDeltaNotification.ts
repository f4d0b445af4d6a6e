// Generated from the server's Go types. Do not edit.

import type { CommandExecOutputStream } from "./CommandExecOutputStream.js";

/** CommandExecOutputDeltaNotification is the next piece of a command's output. */
export type CommandExecOutputDeltaNotification = {
  processId: string;
  stream: CommandExecOutputStream;
  deltaBase64: string;
  /** `capReached` marks the last piece of a stream that was cut short. */
  capReached: boolean;
};
