// Generated from the server's Go types. Do not edit.

import type { ApprovalsReviewer } from "./ApprovalsReviewer.js";
import type { AskForApproval } from "./AskForApproval.js";
import type { JsonValue } from "../serde_json/JsonValue.js";
import type { ReasoningEffort } from "../ReasoningEffort.js";
import type { ReasoningSummary } from "../ReasoningSummary.js";
import type { SandboxMode } from "./SandboxMode.js";
import type { SandboxWorkspaceWrite } from "./SandboxWorkspaceWrite.js";
import type { ToolsV2 } from "./ToolsV2.js";
import type { Verbosity } from "../Verbosity.js";

/** Config is all layers of config.toml merged. A key that no layer sets is null or absent. */
export type Config = {
  approval_policy: AskForApproval | null;
  approvals_reviewer: ApprovalsReviewer | null;
  compact_prompt: string | null;
  developer_instructions: string | null;
  instructions: string | null;
  model: string | null;
  model_auto_compact_token_limit: number | null;
  model_context_window: number | null;
  model_provider: string | null;
  model_reasoning_effort: ReasoningEffort | null;
  model_reasoning_summary: ReasoningSummary | null;
  model_verbosity: Verbosity | null;
  review_model: string | null;
  sandbox_mode: SandboxMode | null;
  sandbox_workspace_write: SandboxWorkspaceWrite | null;
  service_tier: string | null;
  tools: ToolsV2 | null;
} & { [key in string]?: JsonValue };
