// Generated from the server's Go types. Do not edit.

import type { CommandExecParams } from "./v2/CommandExecParams.js";
import type { CommandExecResizeParams } from "./v2/CommandExecResizeParams.js";
import type { CommandExecTerminateParams } from "./v2/CommandExecTerminateParams.js";
import type { CommandExecWriteParams } from "./v2/CommandExecWriteParams.js";
import type { FsCopyParams } from "./v2/FsCopyParams.js";
import type { FsCreateDirectoryParams } from "./v2/FsCreateDirectoryParams.js";
import type { FsGetMetadataParams } from "./v2/FsGetMetadataParams.js";
import type { FsReadDirectoryParams } from "./v2/FsReadDirectoryParams.js";
import type { FsReadFileParams } from "./v2/FsReadFileParams.js";
import type { FsRemoveParams } from "./v2/FsRemoveParams.js";
import type { FsUnwatchParams } from "./v2/FsUnwatchParams.js";
import type { FsWatchParams } from "./v2/FsWatchParams.js";
import type { FsWriteFileParams } from "./v2/FsWriteFileParams.js";
import type { FuzzyFileSearchParams } from "./FuzzyFileSearchParams.js";
import type { InitializeParams } from "./InitializeParams.js";
import type { RequestId } from "./RequestId.js";
import type { ThreadForkParams } from "./v2/ThreadForkParams.js";
import type { ThreadLoadedListParams } from "./v2/ThreadLoadedListParams.js";
import type { ThreadResumeParams } from "./v2/ThreadResumeParams.js";
import type { ThreadStartParams } from "./v2/ThreadStartParams.js";
import type { ThreadUnsubscribeParams } from "./v2/ThreadUnsubscribeParams.js";
import type { TurnInterruptParams } from "./v2/TurnInterruptParams.js";
import type { TurnStartParams } from "./v2/TurnStartParams.js";
import type { TurnSteerParams } from "./v2/TurnSteerParams.js";

/** Requests from the client. */
export type ClientRequest =
  | {
      method: "command/exec";
      id: RequestId;
      params: CommandExecParams;
    }
  | {
      method: "command/exec/resize";
      id: RequestId;
      params: CommandExecResizeParams;
    }
  | {
      method: "command/exec/terminate";
      id: RequestId;
      params: CommandExecTerminateParams;
    }
  | {
      method: "command/exec/write";
      id: RequestId;
      params: CommandExecWriteParams;
    }
  | {
      method: "fs/copy";
      id: RequestId;
      params: FsCopyParams;
    }
  | {
      method: "fs/createDirectory";
      id: RequestId;
      params: FsCreateDirectoryParams;
    }
  | {
      method: "fs/getMetadata";
      id: RequestId;
      params: FsGetMetadataParams;
    }
  | {
      method: "fs/readDirectory";
      id: RequestId;
      params: FsReadDirectoryParams;
    }
  | {
      method: "fs/readFile";
      id: RequestId;
      params: FsReadFileParams;
    }
  | {
      method: "fs/remove";
      id: RequestId;
      params: FsRemoveParams;
    }
  | {
      method: "fs/unwatch";
      id: RequestId;
      params: FsUnwatchParams;
    }
  | {
      method: "fs/watch";
      id: RequestId;
      params: FsWatchParams;
    }
  | {
      method: "fs/writeFile";
      id: RequestId;
      params: FsWriteFileParams;
    }
  | {
      method: "fuzzyFileSearch";
      id: RequestId;
      params: FuzzyFileSearchParams;
    }
  | {
      method: "initialize";
      id: RequestId;
      params: InitializeParams;
    }
  | {
      method: "thread/fork";
      id: RequestId;
      params: ThreadForkParams;
    }
  | {
      method: "thread/loaded/list";
      id: RequestId;
      params: ThreadLoadedListParams;
    }
  | {
      method: "thread/resume";
      id: RequestId;
      params: ThreadResumeParams;
    }
  | {
      method: "thread/start";
      id: RequestId;
      params: ThreadStartParams;
    }
  | {
      method: "thread/unsubscribe";
      id: RequestId;
      params: ThreadUnsubscribeParams;
    }
  | {
      method: "turn/interrupt";
      id: RequestId;
      params: TurnInterruptParams;
    }
  | {
      method: "turn/start";
      id: RequestId;
      params: TurnStartParams;
    }
  | {
      method: "turn/steer";
      id: RequestId;
      params: TurnSteerParams;
    };
