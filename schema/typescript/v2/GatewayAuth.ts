// Generated from the server's Go types. Do not edit.

/** GatewayAuth is where a provider's key comes from. */
export type GatewayAuth =
  | {
      mode: "none";
    }
  /** `environmentVariable` names the variable that holds the key. */
  | {
      mode: "environmentVariable";
      envKey: string;
    }
  /** `externallyConfigured` says that a token, a header or the stored API key is involved. */
  | {
      mode: "externallyConfigured";
      envKey: string | null;
    };
