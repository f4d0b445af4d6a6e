// Generated from the server's Go types. Do not edit.

/** ProviderSettingsPatch is a change to a provider. */
export type ProviderSettingsPatch =
  /** `customGateway` changes the fields that it holds. Null removes one. */
  | {
      type: "customGateway";
      baseUrl?: string | null;
      envKey?: string | null;
      name?: string | null;
      /** `providerId` is left out to add a provider, which then needs a baseUrl. */
      providerId?: string | null;
    };
