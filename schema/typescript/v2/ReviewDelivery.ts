// Generated from the server's Go types. Do not edit.

/** ReviewDelivery is where a review runs. To review on a thread of its own, fork first. */
export type ReviewDelivery = "inline";
