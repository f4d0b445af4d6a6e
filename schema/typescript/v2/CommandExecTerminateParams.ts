// Generated from the server's Go types. Do not edit.

/** CommandExecTerminateParams kills a running command and all that it started. */
export type CommandExecTerminateParams = {
  processId: string;
};
