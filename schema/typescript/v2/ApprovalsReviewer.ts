// Generated from the server's Go types. Do not edit.

/**
 * ApprovalsReviewer is who answers questions: the user, or the Guardian ("auto_review", formerly
 * "guardian_subagent"), a model that hands over to the user when it cannot judge.
 */
export type ApprovalsReviewer = "user" | "auto_review" | "guardian_subagent";
