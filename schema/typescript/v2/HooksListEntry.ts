// Generated from the server's Go types. Do not edit.

import type { HookErrorInfo } from "./HookErrorInfo.js";
import type { HookMetadata } from "./HookMetadata.js";

/** HooksListEntry is the hooks of one folder, whether or not they may run. */
export type HooksListEntry = {
  cwd: string;
  hooks: Array<HookMetadata>;
  /** `warnings` name the files and hooks that were skipped. */
  warnings: Array<string>;
  /** `errors` say why the folder's configuration does not load. */
  errors: Array<HookErrorInfo>;
};
