// Generated from the server's Go types. Do not edit.

/** ClientInfo names the client. The name is stored with the threads that it starts. */
export type ClientInfo = {
  name: string;
  version: string;
  title?: string | null;
};
