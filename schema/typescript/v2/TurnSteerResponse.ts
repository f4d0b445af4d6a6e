// Generated from the server's Go types. Do not edit.

/** TurnSteerResponse names the turn that was steered. */
export type TurnSteerResponse = {
  turnId: string;
};
