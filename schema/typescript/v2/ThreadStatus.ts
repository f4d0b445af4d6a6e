// Generated from the server's Go types. Do not edit.

import type { ThreadActiveFlag } from "./ThreadActiveFlag.js";

/** ThreadStatus is what a thread is doing in this server. */
export type ThreadStatus =
  | {
      type: "notLoaded";
    }
  | {
      type: "idle";
    }
  /** `active` is a thread with a running turn. */
  | {
      type: "active";
      activeFlags: Array<ThreadActiveFlag>;
    };
