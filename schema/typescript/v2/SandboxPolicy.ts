// Generated from the server's Go types. Do not edit.

import type { AbsolutePathBuf } from "../AbsolutePathBuf.js";
import type { NetworkAccess } from "./NetworkAccess.js";

/** SandboxPolicy is what commands may write and whether they reach the network. */
export type SandboxPolicy =
  | {
      type: "dangerFullAccess";
    }
  /** `readOnly` lets commands write nothing. */
  | {
      type: "readOnly";
      networkAccess: boolean;
    }
  /** `externalSandbox` says that the whole server is confined already, so commands get no sandbox of their own. */
  | {
      type: "externalSandbox";
      networkAccess: NetworkAccess;
    }
  /** `workspaceWrite` lets commands write the thread's folder, the roots, /tmp and $TMPDIR. */
  | {
      type: "workspaceWrite";
      excludeSlashTmp: boolean;
      excludeTmpdirEnvVar: boolean;
      networkAccess: boolean;
      writableRoots: Array<AbsolutePathBuf>;
    };
