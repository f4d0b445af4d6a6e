// Generated from the server's Go types. Do not edit.

import type { NetworkPolicyAmendment } from "./NetworkPolicyAmendment.js";

/** CommandExecutionApprovalDecision is a plain answer, or one that saves a rule. */
export type CommandExecutionApprovalDecision =
  /**
   * This is a plain answer. "acceptForSession" holds for the same action in
   * the same loaded thread; "decline" lets the turn go on; "cancel" also interrupts it.
   */
  | "accept" | "acceptForSession" | "decline" | "cancel"
  /**
   * `acceptWithExecpolicyAmendment` accepts the command and saves an allow rule. A prefix that is too broad, or that
   * does not cover the command, is not saved.
   */
  | {
      acceptWithExecpolicyAmendment: {
        execpolicy_amendment: Array<string>;
      };
    }
  /** `applyNetworkPolicyAmendment` saves a rule for the host that was asked about. For any other host it declines. */
  | {
      applyNetworkPolicyAmendment: {
        network_policy_amendment: NetworkPolicyAmendment;
      };
    };
