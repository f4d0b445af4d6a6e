// Generated from the server's Go types. Do not edit.

/** HooksListParams asks for the hooks that apply in some folders. */
export type HooksListParams = {
  /** `cwds` defaults to the thread's folder, or without a thread to the server's. */
  cwds?: Array<string> | null;
  /** `threadId` names a loaded thread, whose own config is then counted in. */
  threadId?: string | null;
};
