// Generated from the server's Go types. Do not edit.

import type { ModelProviderSummary } from "./ModelProviderSummary.js";

/** ModelProviderListResponse holds them in the order of their ids. */
export type ModelProviderListResponse = {
  data: Array<ModelProviderSummary>;
  defaultProviderId: string;
  /** `canChangeDefault` is false while a flag or a profile chooses the provider. */
  canChangeDefault: boolean;
};
