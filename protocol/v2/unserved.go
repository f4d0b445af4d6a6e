package v2

import "strings"

// hostedAreas are the parts of Codex's protocol that mean nothing without a service that we do
// not talk to. The few of their methods that have a truthful local answer are in the table.
var hostedAreas = []struct{ prefix, service string }{
	{"account/bedrock/", "Amazon Bedrock"},
	{"account/gcp/", "Google Cloud"},
	{"account/voiceSettings/", "OpenAI's voice service"},
	{"account/gatewayOAuth/", "an OAuth gateway"},
	{"account/", "a ChatGPT account"},
	{"accountSession/", "a ChatGPT account"},
	{"userVerification/", "a ChatGPT account"},
	{"feedback/upload", "OpenAI's feedback service"},
	{"app/", "OpenAI's hosted apps"},
	{"plugin/share/", "OpenAI's plugin service"},
	{"plugin/search", "OpenAI's plugin service"},
	{"plugin/reconcile", "OpenAI's plugin service"},
	{"plugin/skill/", "OpenAI's plugin service"},
	{"thread/realtime/", "OpenAI's voice service"},
	{"remoteControl/", "OpenAI's remote control service"},
	{"windowsSandbox/", "Windows"},
}

// ServiceNeededBy names the outside service that a method missing from the table depends on, if any.
func ServiceNeededBy(method string) (string, bool) {
	for _, area := range hostedAreas {
		if strings.HasPrefix(method, area.prefix) {
			return area.service, true
		}
	}
	return "", false
}
