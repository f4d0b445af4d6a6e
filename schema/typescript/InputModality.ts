// Generated from the server's Go types. Do not edit.

/** InputModality is a kind of input that a model takes. */
export type InputModality = "text" | "image" | "audio";
