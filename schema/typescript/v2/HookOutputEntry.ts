// Generated from the server's Go types. Do not edit.

import type { HookOutputEntryKind } from "./HookOutputEntryKind.js";

/** HookOutputEntry is something that a hook said. */
export type HookOutputEntry = {
  kind: HookOutputEntryKind;
  text: string;
};
