// Generated from the server's Go types. Do not edit.

/** CommandExecWriteParams sends input to a running command. */
export type CommandExecWriteParams = {
  processId: string;
  /** `closeStdin` ends the input after these bytes. */
  closeStdin?: boolean | null;
  deltaBase64?: string | null;
};
