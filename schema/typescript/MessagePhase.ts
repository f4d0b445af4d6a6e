// Generated from the server's Go types. Do not edit.

/** MessagePhase tells a remark along the way from the answer, where the model says which it is. */
export type MessagePhase = "commentary" | "partial_answer" | "final_answer";
