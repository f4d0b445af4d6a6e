package config

// MCPServer is one [mcp_servers.NAME] table.
type MCPServer struct {
	Command           string            `json:"command,omitzero"`
	Args              []string          `json:"args,omitzero"`
	Env               map[string]string `json:"env,omitzero"`
	URL               string            `json:"url,omitzero"`
	BearerTokenEnvVar string            `json:"bearer_token_env_var,omitzero"`
	Required          bool              `json:"required,omitzero"`
}
