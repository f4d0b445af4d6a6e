// Generated from the server's Go types. Do not edit.

/** PluginInstalledParams lists the plugins in use. */
export type PluginInstalledParams = Record<string, never>;
