// Generated from the server's Go types. Do not edit.

import type { ModelProviderSummary } from "./ModelProviderSummary.js";

/** ModelProviderConfigWriteResponse is the provider as it now is. */
export type ModelProviderConfigWriteResponse = {
  provider: ModelProviderSummary;
};
