// Generated from the server's Go types. Do not edit.

/** ThreadItemOutputDeferral asks for items without their output, which is sent all the same. */
export type ThreadItemOutputDeferral = Record<string, never>;
