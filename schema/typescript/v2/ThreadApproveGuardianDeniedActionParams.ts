// Generated from the server's Go types. Do not edit.

import type { GuardianDeniedEvent } from "./GuardianDeniedEvent.js";

/**
 * ThreadApproveGuardianDeniedActionParams overrules a denial: the same action may run once, if the
 * model tries it again while the thread stays loaded.
 */
export type ThreadApproveGuardianDeniedActionParams = {
  threadId: string;
  event: GuardianDeniedEvent;
};
