// Generated from the server's Go types. Do not edit.

/** TurnInterruptResponse says that the turn is ending. turn/completed follows. */
export type TurnInterruptResponse = Record<string, never>;
