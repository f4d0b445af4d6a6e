// Generated from the server's Go types. Do not edit.

import type { TextRange } from "./TextRange.js";

/** ConfigWarningNotification is a mistake in a config, requirements, rules or hooks file. */
export type ConfigWarningNotification = {
  summary: string;
  details: string | null;
  path?: string;
  range?: TextRange | null;
};
