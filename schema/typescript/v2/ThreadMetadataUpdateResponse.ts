// Generated from the server's Go types. Do not edit.

import type { Thread } from "./Thread.js";

/** ThreadMetadataUpdateResponse is the thread afterwards, without its turns. */
export type ThreadMetadataUpdateResponse = {
  thread: Thread;
};
