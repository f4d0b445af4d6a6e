// Generated from the server's Go types. Do not edit.

/** GuardianApprovalReviewStatus is the verdict. After "aborted" there is none, and the user is asked. */
export type GuardianApprovalReviewStatus = "inProgress" | "approved" | "denied" | "aborted";
