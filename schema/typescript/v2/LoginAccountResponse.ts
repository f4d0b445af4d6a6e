// Generated from the server's Go types. Do not edit.

/** LoginAccountResponse says that the key is stored. */
export type LoginAccountResponse =
  | {
      type: "apiKey";
    };
