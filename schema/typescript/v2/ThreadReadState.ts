// Generated from the server's Go types. Do not edit.

import type { ThreadUnreadPosition } from "./ThreadUnreadPosition.js";

/** ThreadReadState is what the user has yet to read in a thread. */
export type ThreadReadState = {
  /** `revision` changes with each mark and each turn that ends. */
  revision: string;
  /** `firstUnread` is null if all is read. */
  firstUnread: ThreadUnreadPosition | null;
};
