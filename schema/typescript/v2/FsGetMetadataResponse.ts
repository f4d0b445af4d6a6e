// Generated from the server's Go types. Do not edit.

/** FsGetMetadataResponse describes what the path leads to. */
export type FsGetMetadataResponse = {
  isDirectory: boolean;
  isFile: boolean;
  /** `isSymlink` is about the path itself. */
  isSymlink: boolean;
  /** `createdAtMs` is 0 where the file system does not record it. */
  createdAtMs: number;
  modifiedAtMs: number;
  /** `sizeBytes` is null for anything but a regular file. */
  sizeBytes: number | null;
};
