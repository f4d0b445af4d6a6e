// Generated from the server's Go types. Do not edit.

/** AppsInstalledParams lists the hosted apps in use. */
export type AppsInstalledParams = Record<string, never>;
