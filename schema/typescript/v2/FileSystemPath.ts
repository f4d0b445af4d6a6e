// Generated from the server's Go types. Do not edit.

/** FileSystemPath is the path of an entry. Only the type "path" grants anything. */
export type FileSystemPath = {
  type: string;
  path?: string | null;
};
