// Generated from the server's Go types. Do not edit.

/** ModelProviderCapabilitiesReadParams asks which of a provider's hosted tools the model is offered. */
export type ModelProviderCapabilitiesReadParams = Record<string, never>;
