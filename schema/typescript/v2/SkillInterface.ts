// Generated from the server's Go types. Do not edit.

/** SkillInterface is how a client presents a skill. The icons are absolute paths. */
export type SkillInterface = {
  brandColor?: string;
  defaultPrompt?: string;
  displayName?: string;
  iconLarge?: string;
  iconSmall?: string;
  shortDescription?: string;
};
