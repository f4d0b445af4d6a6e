// Generated from the server's Go types. Do not edit.

import type { ApprovalsReviewer } from "./ApprovalsReviewer.js";
import type { AskForApproval } from "./AskForApproval.js";
import type { JsonValue } from "../serde_json/JsonValue.js";
import type { Personality } from "../Personality.js";
import type { SandboxMode } from "./SandboxMode.js";

/**
 * ThreadResumeParams loads a stored thread under the settings that it had, or joins a loaded one.
 * Overrides apply in both cases.
 */
export type ThreadResumeParams = {
  threadId: string;
  approvalPolicy?: AskForApproval | null;
  approvalsReviewer?: ApprovalsReviewer | null;
  /** `baseInstructions` replace the server's own instructions to the model. */
  baseInstructions?: string | null;
  /**
   * `config` is a layer above all config files, for this thread. Its keys may be dotted paths. On a
   * resume or a fork, a key that is null takes the configured value in place of the thread's own.
   */
  config?: { [key in string]?: JsonValue } | null;
  /** `cwd` is the thread's folder. A relative path starts from the server's own. */
  cwd?: string | null;
  developerInstructions?: string | null;
  /** `excludeTurns` leaves thread.turns empty, for a client that pages through them. */
  excludeTurns?: boolean | null;
  model?: string | null;
  modelProvider?: string | null;
  personality?: Personality | null;
  sandbox?: SandboxMode | null;
  /** `serviceTier` is cleared by null. */
  serviceTier?: string | null;
};
