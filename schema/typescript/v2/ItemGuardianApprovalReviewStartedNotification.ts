// Generated from the server's Go types. Do not edit.

import type { GuardianApprovalReview } from "./GuardianApprovalReview.js";
import type { GuardianApprovalReviewAction } from "./GuardianApprovalReviewAction.js";

/** ItemGuardianApprovalReviewStartedNotification opens a review. */
export type ItemGuardianApprovalReviewStartedNotification = {
  threadId: string;
  turnId: string;
  reviewId: string;
  startedAtMs: number;
  review: GuardianApprovalReview;
  action: GuardianApprovalReviewAction;
  /** `targetItemId` is null for a review of a host. */
  targetItemId: string | null;
};
