// Generated from the server's Go types. Do not edit.

/** ThreadUnsubscribeStatus is the outcome of thread/unsubscribe. */
export type ThreadUnsubscribeStatus = "notLoaded" | "notSubscribed" | "unsubscribed";
