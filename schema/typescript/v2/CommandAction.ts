// Generated from the server's Go types. Do not edit.

/** CommandAction is a guess, for display only, at what a part of a command does. */
export type CommandAction =
  /** `read` prints a file. */
  | {
      type: "read";
      command: string;
      name: string;
      path: string;
    }
  /** `listFiles` lists a folder. */
  | {
      type: "listFiles";
      command: string;
      path: string | null;
    }
  /** `search` looks for text or for files. */
  | {
      type: "search";
      command: string;
      path: string | null;
      query: string | null;
    }
  /** `unknown` is any other command. */
  | {
      type: "unknown";
      command: string;
    };
