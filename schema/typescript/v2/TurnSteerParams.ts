// Generated from the server's Go types. Do not edit.

import type { UserInput } from "./UserInput.js";

/** TurnSteerParams adds input to the running turn. The model gets it at its next step. */
export type TurnSteerParams = {
  threadId: string;
  expectedTurnId: string;
  input: Array<UserInput>;
  clientUserMessageId?: string | null;
};
