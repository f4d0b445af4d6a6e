// Generated from the server's Go types. Do not edit.

/** ThreadUnreadPosition is where the unread part of a thread begins. */
export type ThreadUnreadPosition =
  | {
      type: "threadStart";
    }
  /** `turn` is the first turn that ended after the thread was last marked read. */
  | {
      type: "turn";
      turnId: string;
    };
