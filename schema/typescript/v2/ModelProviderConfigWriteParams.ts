// Generated from the server's Go types. Do not edit.

import type { ProviderSettingsPatch } from "./ProviderSettingsPatch.js";

/** ModelProviderConfigWriteParams adds or changes a provider in the user's config.toml. */
export type ModelProviderConfigWriteParams = {
  settings: ProviderSettingsPatch;
};
