// Generated from the server's Go types. Do not edit.

/** ReviewTarget is what a review looks at. */
export type ReviewTarget =
  | {
      type: "uncommittedChanges";
    }
  /** `baseBranch` is the work that is not yet in a branch. */
  | {
      type: "baseBranch";
      branch: string;
    }
  /** `commit` is one commit. */
  | {
      type: "commit";
      sha: string;
      title?: string | null;
    }
  /** `custom` is a review in the user's own words. */
  | {
      type: "custom";
      instructions: string;
    };
