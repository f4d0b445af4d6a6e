// Generated from the server's Go types. Do not edit.

/** ImageDetail is the resolution at which the model sees an image. */
export type ImageDetail = "auto" | "low" | "high" | "original";
