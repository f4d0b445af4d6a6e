// Generated from the server's Go types. Do not edit.

/** ConfigReadParams reads the merged configuration. */
export type ConfigReadParams = {
  /** `cwd` adds the layers of the project that holds this folder. */
  cwd?: string | null;
  includeLayers?: boolean | null;
};
