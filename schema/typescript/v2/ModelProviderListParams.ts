// Generated from the server's Go types. Do not edit.

/** ModelProviderListParams lists the built-in and configured providers that the requirements allow. */
export type ModelProviderListParams = Record<string, never>;
