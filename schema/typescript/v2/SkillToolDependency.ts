// Generated from the server's Go types. Do not edit.

/** SkillToolDependency is one such thing, such as an MCP server. */
export type SkillToolDependency = {
  type: string;
  value: string;
  command?: string;
  description?: string;
  transport?: string;
  url?: string;
};
