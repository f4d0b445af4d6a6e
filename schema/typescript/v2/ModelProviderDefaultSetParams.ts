// Generated from the server's Go types. Do not edit.

/** ModelProviderDefaultSetParams writes model_provider to the user's config.toml. */
export type ModelProviderDefaultSetParams = {
  providerId: string;
};
