// Generated from the server's Go types. Do not edit.

/**
 * CodexErrorInfo classifies a failure: a name such as "contextWindowExceeded", or an object where
 * the provider's HTTP status matters.
 */
export type CodexErrorInfo =
  | string
  /** `httpConnectionFailed` holds the provider's status, if it sent one. */
  | {
      httpConnectionFailed: {
        httpStatusCode: number | null;
      };
    }
  /** `responseStreamConnectionFailed` holds the provider's status, if it sent one. */
  | {
      responseStreamConnectionFailed: {
        httpStatusCode: number | null;
      };
    }
  /** `responseStreamDisconnected` holds the provider's status, if it sent one. */
  | {
      responseStreamDisconnected: {
        httpStatusCode: number | null;
      };
    }
  /** `responseTooManyFailedAttempts` holds the provider's status, if it sent one. */
  | {
      responseTooManyFailedAttempts: {
        httpStatusCode: number | null;
      };
    }
  /** `activeTurnNotSteerable` names the kind of turn that takes no input: "review" or "compact". */
  | {
      activeTurnNotSteerable: {
        turnKind: string;
      };
    };
