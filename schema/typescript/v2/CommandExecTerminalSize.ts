// Generated from the server's Go types. Do not edit.

/** CommandExecTerminalSize is the size of a terminal, in characters. Neither number may be 0. */
export type CommandExecTerminalSize = {
  rows: number;
  cols: number;
};
