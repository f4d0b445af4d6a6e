// Generated from the server's Go types. Do not edit.

import type { ModeKind } from "./ModeKind.js";
import type { Settings } from "./Settings.js";

/** CollaborationMode is a way of working, with the model settings that go with it. */
export type CollaborationMode = {
  mode: ModeKind;
  settings: Settings;
};
