// Generated from the server's Go types. Do not edit.

import type { Model } from "./Model.js";

/** ModelListResponse is one page of models. Exactly one of all pages is the default. */
export type ModelListResponse = {
  data: Array<Model>;
  nextCursor: string | null;
};
