// Generated from the server's Go types. Do not edit.

import type { ProviderSettings } from "./ProviderSettings.js";

/** ModelProviderSummary is one provider, without its secrets. */
export type ModelProviderSummary = {
  id: string;
  name: string;
  /** `canEdit` says that modelProvider/config/write can change it. */
  canEdit: boolean;
  settings: ProviderSettings;
  /** `baseUrl` is null if there is none, or if it may hold a credential. */
  baseUrl: string | null;
};
