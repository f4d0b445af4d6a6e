// Generated from the server's Go types. Do not edit.

import type { GuardianApprovalReviewStatus } from "./GuardianApprovalReviewStatus.js";

/** GuardianApprovalReview is how a review stands. */
export type GuardianApprovalReview = {
  status: GuardianApprovalReviewStatus;
  rationale: string | null;
  /** `riskLevel` is "low", "medium", "high" or "critical". */
  riskLevel: string | null;
  /** `userAuthorization` is how clearly the user asked for it: "unknown", "low", "medium" or "high". */
  userAuthorization: string | null;
};
