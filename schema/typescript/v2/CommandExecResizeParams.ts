// Generated from the server's Go types. Do not edit.

import type { CommandExecTerminalSize } from "./CommandExecTerminalSize.js";

/** CommandExecResizeParams changes the size of a running command's terminal. */
export type CommandExecResizeParams = {
  processId: string;
  size: CommandExecTerminalSize;
};
