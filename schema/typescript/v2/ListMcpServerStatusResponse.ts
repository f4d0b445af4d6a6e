// Generated from the server's Go types. Do not edit.

import type { McpServerStatus } from "./McpServerStatus.js";

/** ListMcpServerStatusResponse is a page of servers. */
export type ListMcpServerStatusResponse = {
  data: Array<McpServerStatus>;
  nextCursor: string | null;
};
