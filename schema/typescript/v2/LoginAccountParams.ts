// Generated from the server's Go types. Do not edit.

/**
 * LoginAccountParams stores an API key. The other types are known only so that they can be refused
 * with advice.
 */
export type LoginAccountParams =
  /** `apiKey` is a key for the providers that have requires_openai_auth. It is stored, not tested. */
  | {
      type: "apiKey";
      apiKey: string;
    }
  | {
      type: "chatgpt";
    }
  | {
      type: "chatgptDeviceCode";
    }
  /** Experimental. */
  | {
      type: "chatgptAuthTokens";
    }
  /** Experimental. */
  | {
      type: "amazonBedrock";
    }
  /** Experimental. */
  | {
      type: "amazonBedrockAccessKeys";
    };
