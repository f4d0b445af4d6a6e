// Generated from the server's Go types. Do not edit.

/** ThreadReadParams reads any thread: loaded, stored or archived. */
export type ThreadReadParams = {
  threadId: string;
  includeTurns?: boolean | null;
};
