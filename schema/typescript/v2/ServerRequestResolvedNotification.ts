// Generated from the server's Go types. Do not edit.

import type { RequestId } from "../RequestId.js";

/** ServerRequestResolvedNotification says that a question was answered or withdrawn. */
export type ServerRequestResolvedNotification = {
  threadId: string;
  requestId: RequestId;
};
