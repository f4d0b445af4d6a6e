// Generated from the server's Go types. Do not edit.

import type { McpServerStatusDetail } from "./McpServerStatusDetail.js";

/**
 * ListMcpServerStatusParams asks for a page of servers, by name. Each is waited for until it has
 * started or failed to.
 */
export type ListMcpServerStatusParams = {
  cursor?: string | null;
  detail?: McpServerStatusDetail | null;
  limit?: number | null;
  /** `serverName` leaves out all other servers. */
  serverName?: string | null;
  /** `threadId` names a loaded thread. Without one the servers are started for this request alone. */
  threadId?: string | null;
};
