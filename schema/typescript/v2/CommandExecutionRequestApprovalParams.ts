// Generated from the server's Go types. Do not edit.

import type { CommandAction } from "./CommandAction.js";
import type { CommandExecutionApprovalKind } from "./CommandExecutionApprovalKind.js";
import type { LocalEnvironment } from "./LocalEnvironment.js";
import type { NetworkApprovalContext } from "./NetworkApprovalContext.js";
import type { NetworkPolicyAmendment } from "./NetworkPolicyAmendment.js";

/**
 * CommandExecutionRequestApprovalParams asks about a command, or, with networkApprovalContext and
 * no command, about a host that is not on the allowlist.
 */
export type CommandExecutionRequestApprovalParams = {
  threadId: string;
  turnId: string;
  itemId: string;
  startedAtMs: number;
  kind: CommandExecutionApprovalKind;
  environmentId: LocalEnvironment;
  command?: string;
  commandActions?: Array<CommandAction>;
  cwd?: string;
  networkApprovalContext?: NetworkApprovalContext | null;
  /** `proposedExecpolicyAmendment` is a prefix that may be saved as an allow rule, which also lifts the sandbox. */
  proposedExecpolicyAmendment?: Array<string>;
  proposedNetworkPolicyAmendments?: Array<NetworkPolicyAmendment>;
  /** `reason` is the model's justification, or that of the rule or the hook that asks. */
  reason: string | null;
};
