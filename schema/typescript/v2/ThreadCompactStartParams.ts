// Generated from the server's Go types. Do not edit.

/** ThreadCompactStartParams begins a turn that replaces the model's history with a summary. */
export type ThreadCompactStartParams = {
  threadId: string;
};
