// Generated from the server's Go types. Do not edit.

import type { CommandExecutionRequestApprovalParams } from "./v2/CommandExecutionRequestApprovalParams.js";
import type { DynamicToolCallParams } from "./v2/DynamicToolCallParams.js";
import type { FileChangeRequestApprovalParams } from "./v2/FileChangeRequestApprovalParams.js";
import type { McpServerElicitationRequestParams } from "./v2/McpServerElicitationRequestParams.js";
import type { PermissionsRequestApprovalParams } from "./v2/PermissionsRequestApprovalParams.js";
import type { RequestId } from "./RequestId.js";
import type { ToolRequestUserInputParams } from "./v2/ToolRequestUserInputParams.js";

/** Requests from the server. */
export type ServerRequest =
  | {
      method: "item/commandExecution/requestApproval";
      id: RequestId;
      params: CommandExecutionRequestApprovalParams;
    }
  | {
      method: "item/fileChange/requestApproval";
      id: RequestId;
      params: FileChangeRequestApprovalParams;
    }
  | {
      method: "item/permissions/requestApproval";
      id: RequestId;
      params: PermissionsRequestApprovalParams;
    }
  | {
      method: "item/tool/call";
      id: RequestId;
      params: DynamicToolCallParams;
    }
  | {
      method: "item/tool/requestUserInput";
      id: RequestId;
      params: ToolRequestUserInputParams;
    }
  | {
      method: "mcpServer/elicitation/request";
      id: RequestId;
      params: McpServerElicitationRequestParams;
    };
