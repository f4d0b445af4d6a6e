// Generated from the server's Go types. Do not edit.

import type { CodexErrorInfo } from "./CodexErrorInfo.js";
import type { JsonValue } from "../serde_json/JsonValue.js";

/** ErrorData is the data member of every error that the server answers with. */
export type ErrorData = {
  /** `kind` names the cause for a program, such as "threadNotFound" or "notAllowedByRequirements". */
  kind: string;
  actual_chars?: number;
  /** `allowed` lists the values that the requirements accept, and Source is the file that says so. */
  allowed?: JsonValue;
  codexErrorInfo?: CodexErrorInfo | null;
  config_write_error_code?: string;
  /** `field` is the path of the offending member of params. */
  field?: string;
  input_error_code?: string;
  max_chars?: number;
  /**
   * `message` and CodexErrorInfo make the data of a refused steer a TurnError, by which a client
   * knows to hold the input until the turn has ended.
   */
  message?: string;
  source?: string;
};
