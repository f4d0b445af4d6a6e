// Generated from the server's Go types. Do not edit.

import type { AdditionalPermissionProfile } from "./AdditionalPermissionProfile.js";
import type { NetworkApprovalProtocol } from "./NetworkApprovalProtocol.js";

/** GuardianApprovalReviewAction is what is being reviewed. */
export type GuardianApprovalReviewAction =
  /** `command` is a command under review. */
  | {
      type: "command";
      /** `source` is always "unifiedExec". */
      source: string;
      command: string;
      cwd: string;
    }
  /** `applyPatch` is a patch under review. */
  | {
      type: "applyPatch";
      cwd: string;
      files: Array<string>;
    }
  /** `networkAccess` is a connection under review. */
  | {
      type: "networkAccess";
      target: string;
      host: string;
      protocol: NetworkApprovalProtocol;
      port: number;
    }
  /** `mcpToolCall` is a call to an MCP tool under review. */
  | {
      type: "mcpToolCall";
      server: string;
      toolName: string;
    }
  /** `requestPermissions` is a request for wider access under review. */
  | {
      type: "requestPermissions";
      permissions: AdditionalPermissionProfile;
      reason: string | null;
    };
