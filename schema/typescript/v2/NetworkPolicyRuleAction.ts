// Generated from the server's Go types. Do not edit.

/** NetworkPolicyRuleAction is what a saved host rule does. */
export type NetworkPolicyRuleAction = "allow" | "deny";
