// Generated from the server's Go types. Do not edit.

import type { ResourceContent } from "../ResourceContent.js";

/** McpResourceReadResponse is a resource. */
export type McpResourceReadResponse = {
  contents: Array<ResourceContent>;
  originCallId: string | null;
};
