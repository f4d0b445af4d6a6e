// Generated from the server's Go types. Do not edit.

import type { CommandExecTerminalSize } from "./CommandExecTerminalSize.js";
import type { SandboxPolicy } from "./SandboxPolicy.js";

/** CommandExecParams runs a command in the sandbox. It is answered when the command ends, after all its output. */
export type CommandExecParams = {
  /** `command` is the program and its arguments. No shell reads it. */
  command: Array<string>;
  /**
   * `cwd` is the folder to run in. It starts from the server's folder, which is the default. Under
   * workspace-write it is the server's folder that is writable, unless a profile is named.
   */
  cwd?: string | null;
  /** `disableOutputCap` keeps all output that is streamed, and 64 MiB of a stream that is not. */
  disableOutputCap?: boolean | null;
  disableTimeout?: boolean | null;
  /** `env` sets variables, and removes those that are null. */
  env?: { [key in string]?: string | null } | null;
  /** `outputBytesCap` is how much of each stream is kept. The default is 1 MiB. */
  outputBytesCap?: number | null;
  /** `processId` is the client's name for the command while it runs. A terminal or a stream needs one. */
  processId?: string | null;
  /** `sandboxPolicy` replaces the configured sandbox, if the requirements allow it. */
  sandboxPolicy?: SandboxPolicy | null;
  /** `size` is the terminal's first size. The default is 24 by 80. */
  size?: CommandExecTerminalSize | null;
  /** `streamStdin` keeps the input open for writing. */
  streamStdin?: boolean | null;
  /** `streamStdoutStderr` sends the output as it comes, and leaves it out of the result. */
  streamStdoutStderr?: boolean | null;
  /** `timeoutMs` is when the command is killed and given exit code 124. The default is 10000. */
  timeoutMs?: number | null;
  /** `tty` runs the command on a terminal. Input and output are then streamed, all output as stdout. */
  tty?: boolean | null;
};
