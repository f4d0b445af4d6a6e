// Generated from the server's Go types. Do not edit.

/** ThreadSetNameParams names a thread, loaded or not. Space around the name is dropped. */
export type ThreadSetNameParams = {
  threadId: string;
  name: string;
};
