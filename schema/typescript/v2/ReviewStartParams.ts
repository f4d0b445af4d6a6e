// Generated from the server's Go types. Do not edit.

import type { ReviewDelivery } from "./ReviewDelivery.js";
import type { ReviewTarget } from "./ReviewTarget.js";

/** ReviewStartParams begins a turn that reviews code apart from the history, and reports back into it. */
export type ReviewStartParams = {
  threadId: string;
  target: ReviewTarget;
  delivery?: ReviewDelivery | null;
};
