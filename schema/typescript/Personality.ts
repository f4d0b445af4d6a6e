// Generated from the server's Go types. Do not edit.

/** Personality is the tone of the model's messages. */
export type Personality = "none" | "friendly" | "pragmatic";
