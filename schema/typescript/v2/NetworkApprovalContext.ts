// Generated from the server's Go types. Do not edit.

import type { NetworkApprovalProtocol } from "./NetworkApprovalProtocol.js";

/** NetworkApprovalContext is the host that a command wants to reach. */
export type NetworkApprovalContext = {
  host: string;
  protocol: NetworkApprovalProtocol;
};
