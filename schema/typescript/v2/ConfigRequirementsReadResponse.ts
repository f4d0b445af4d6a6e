// Generated from the server's Go types. Do not edit.

import type { ConfigRequirements } from "./ConfigRequirements.js";

/** ConfigRequirementsReadResponse holds null if the machine has no requirements.toml. */
export type ConfigRequirementsReadResponse = {
  requirements: ConfigRequirements | null;
};
