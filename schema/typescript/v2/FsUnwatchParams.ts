// Generated from the server's Go types. Do not edit.

/** FsUnwatchParams ends a watch. An unknown id is no error. */
export type FsUnwatchParams = {
  watchId: string;
};
