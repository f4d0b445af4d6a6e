// Generated from the server's Go types. Do not edit.

import type { HooksListEntry } from "./HooksListEntry.js";

/** HooksListResponse has one entry for each folder. */
export type HooksListResponse = {
  data: Array<HooksListEntry>;
};
