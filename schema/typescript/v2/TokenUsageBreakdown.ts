// Generated from the server's Go types. Do not edit.

/** TokenUsageBreakdown counts tokens. Input includes the cached ones, and output the reasoning. */
export type TokenUsageBreakdown = {
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens: number;
  outputTokens: number;
  reasoningOutputTokens: number;
  totalTokens: number;
};
