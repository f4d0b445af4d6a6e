// Generated from the server's Go types. Do not edit.

/** GuardianDeniedEvent names a review by either member. The server knows the rest. */
export type GuardianDeniedEvent = {
  id?: string | null;
  reviewId?: string | null;
};
