// Generated from the server's Go types. Do not edit.

/** TurnDiffUpdatedNotification is the net change of the turn's patches so far, as a git diff. */
export type TurnDiffUpdatedNotification = {
  threadId: string;
  turnId: string;
  diff: string;
};
