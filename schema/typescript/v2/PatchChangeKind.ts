// Generated from the server's Go types. Do not edit.

/** PatchChangeKind tells adding, deleting and updating apart. */
export type PatchChangeKind =
  | {
      type: "add";
    }
  | {
      type: "delete";
    }
  /** `update` edits a file, and may move it. */
  | {
      type: "update";
      move_path: string | null;
    };
