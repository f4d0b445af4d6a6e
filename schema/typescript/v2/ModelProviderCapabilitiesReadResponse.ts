// Generated from the server's Go types. Do not edit.

/** ModelProviderCapabilitiesReadResponse always says none. */
export type ModelProviderCapabilitiesReadResponse = {
  imageGeneration: boolean;
  webSearch: boolean;
};
