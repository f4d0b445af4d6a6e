// Generated from the server's Go types. Do not edit.

import type { ImageDetail } from "../ImageDetail.js";
import type { TextElement } from "./TextElement.js";

/** UserInput is one piece of a user's message. */
export type UserInput =
  /** `text` is typed text. */
  | {
      type: "text";
      text: string;
      /** `text_elements` mark spans that the client draws specially. They are stored and given back. */
      text_elements: Array<TextElement>;
    }
  /** `image` is an image given by URL, usually a data URL. */
  | {
      type: "image";
      url: string;
      detail?: ImageDetail | null;
    }
  /** `localImage` is an image file on the server's machine. */
  | {
      type: "localImage";
      path: string;
      detail?: ImageDetail | null;
    }
  /** `skill` points at a skill's SKILL.md, or at a mentioned file. */
  | {
      type: "skill";
      name: string;
      path: string;
    }
  /** `mention` points at a skill's SKILL.md, or at a mentioned file. */
  | {
      type: "mention";
      name: string;
      path: string;
    };
