// Generated from the server's Go types. Do not edit.

/** CancelLoginAccountParams names a login that is waiting for the user. None ever is. */
export type CancelLoginAccountParams = {
  loginId: string;
};
