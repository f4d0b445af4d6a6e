// Generated from the server's Go types. Do not edit.

/** Verbosity is how long the model's answers are. */
export type Verbosity = "low" | "medium" | "high";
