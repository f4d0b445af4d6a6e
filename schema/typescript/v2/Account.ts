// Generated from the server's Go types. Do not edit.

/** Account is how requests to OpenAI are paid for. */
export type Account =
  | {
      type: "apiKey";
    };
