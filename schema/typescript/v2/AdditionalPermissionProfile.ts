// Generated from the server's Go types. Do not edit.

import type { AdditionalFileSystemPermissions } from "./AdditionalFileSystemPermissions.js";
import type { AdditionalNetworkPermissions } from "./AdditionalNetworkPermissions.js";

/** AdditionalPermissionProfile is access beyond the sandbox, asked for or granted. */
export type AdditionalPermissionProfile = {
  fileSystem: AdditionalFileSystemPermissions | null;
  network: AdditionalNetworkPermissions | null;
};
