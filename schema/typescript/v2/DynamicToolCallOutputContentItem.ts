// Generated from the server's Go types. Do not edit.

/** DynamicToolCallOutputContentItem is a piece of a tool's result. */
export type DynamicToolCallOutputContentItem =
  /** `inputText` is text for the model. */
  | {
      type: "inputText";
      text: string;
    }
  /** `inputImage` is an image for the model. */
  | {
      type: "inputImage";
      imageUrl: string;
    };
