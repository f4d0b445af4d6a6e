// Generated from the server's Go types. Do not edit.

/** LocalEnvironment is the id of the server's own machine, the only environment there is. */
export type LocalEnvironment = "local";
