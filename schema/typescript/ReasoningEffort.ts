// Generated from the server's Go types. Do not edit.

/** ReasoningEffort is how hard the model thinks, such as "low" or "high". The provider defines the values. */
export type ReasoningEffort = string;
