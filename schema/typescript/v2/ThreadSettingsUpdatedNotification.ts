// Generated from the server's Go types. Do not edit.

import type { ThreadSettings } from "./ThreadSettings.js";

/** ThreadSettingsUpdatedNotification carries a thread's settings after a change. */
export type ThreadSettingsUpdatedNotification = {
  threadId: string;
  threadSettings: ThreadSettings;
};
