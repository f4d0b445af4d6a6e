// Generated from the server's Go types. Do not edit.

import type { NetworkPolicyRuleAction } from "./NetworkPolicyRuleAction.js";

/** NetworkPolicyAmendment is a rule to save for a host, on every port and protocol. */
export type NetworkPolicyAmendment = {
  host: string;
  action: NetworkPolicyRuleAction;
};
