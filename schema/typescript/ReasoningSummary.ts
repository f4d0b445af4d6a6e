// Generated from the server's Go types. Do not edit.

/** ReasoningSummary is how much of its reasoning the model reports. */
export type ReasoningSummary = "auto" | "concise" | "detailed" | "none";
