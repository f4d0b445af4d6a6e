// Generated from the server's Go types. Do not edit.

/** FsReadFileResponse holds the file's bytes. */
export type FsReadFileResponse = {
  dataBase64: string;
};
