// Generated from the server's Go types. Do not edit.

import type { TokenUsageBreakdown } from "./TokenUsageBreakdown.js";

/** ThreadTokenUsage is the running total, and the last response, whose total is the context in use. */
export type ThreadTokenUsage = {
  total: TokenUsageBreakdown;
  last: TokenUsageBreakdown;
  modelContextWindow: number | null;
};
