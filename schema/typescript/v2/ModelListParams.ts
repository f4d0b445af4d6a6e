// Generated from the server's Go types. Do not edit.

/** ModelListParams lists the configured catalog file, else what the provider serves, else the configured model. */
export type ModelListParams = {
  /** `cursor` is the nextCursor of the page before. */
  cursor?: string | null;
  includeHidden?: boolean | null;
  limit?: number | null;
  /** `modelProvider` defaults to the configured one. */
  modelProvider?: string | null;
};
