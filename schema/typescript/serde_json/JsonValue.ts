// Generated from the server's Go types. Do not edit.

export type JsonValue = number | string | boolean | null | Array<JsonValue> | { [key in string]?: JsonValue };
