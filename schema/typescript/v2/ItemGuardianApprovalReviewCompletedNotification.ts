// Generated from the server's Go types. Do not edit.

import type { GuardianApprovalReview } from "./GuardianApprovalReview.js";
import type { GuardianApprovalReviewAction } from "./GuardianApprovalReviewAction.js";

/** ItemGuardianApprovalReviewCompletedNotification closes a review. */
export type ItemGuardianApprovalReviewCompletedNotification = {
  threadId: string;
  turnId: string;
  reviewId: string;
  startedAtMs: number;
  review: GuardianApprovalReview;
  action: GuardianApprovalReviewAction;
  completedAtMs: number;
  /** `decisionSource` is always "agent". */
  decisionSource: string;
  /** `targetItemId` is null for a review of a host. */
  targetItemId: string | null;
};
