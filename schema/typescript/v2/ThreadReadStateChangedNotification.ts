// Generated from the server's Go types. Do not edit.

import type { ThreadReadState } from "./ThreadReadState.js";

/** ThreadReadStateChangedNotification tells every client a thread's new read state. */
export type ThreadReadStateChangedNotification = {
  threadId: string;
  readState: ThreadReadState;
};
