package config

// Provider is one [model_providers.NAME] table.
type Provider struct {
	Name                string            `json:"name,omitzero"`
	BaseURL             string            `json:"base_url,omitzero"`
	WireAPI             string            `json:"wire_api,omitzero"`
	EnvKey              string            `json:"env_key,omitzero"`
	RequiresOpenAIAuth  bool              `json:"requires_openai_auth,omitzero"`
	HTTPHeaders         map[string]string `json:"http_headers,omitzero"`
	EnvHTTPHeaders      map[string]string `json:"env_http_headers,omitzero"`
	RequestMaxRetries   *uint32           `json:"request_max_retries,omitzero"`
	StreamMaxRetries    *uint32           `json:"stream_max_retries,omitzero"`
	StreamIdleTimeoutMs *uint64           `json:"stream_idle_timeout_ms,omitzero"`
	FlatTools           bool              `json:"flat_tools,omitzero"`
}

// BuiltInProviders are the providers that need no table. A table of the same name changes only the
// keys that it sets.
func BuiltInProviders() map[string]Provider {
	return map[string]Provider{
		"openai": {Name: "OpenAI", BaseURL: "https://api.openai.com/v1", RequiresOpenAIAuth: true},
	}
}
