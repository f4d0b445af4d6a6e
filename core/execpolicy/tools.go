package execpolicy

import (
	"errors"
	"strings"
	"unicode"

	"github.com/appserver/appserver/core/approval"
	"github.com/appserver/appserver/core/execpolicy/shell"
)

const toolPrefix = "mcp__"

// toolRule is an mcp__ entry. Its pattern is SERVER or SERVER__TOOL.
type toolRule struct {
	Match
	pattern string
}

func (r *Rules) addTool(match Match, name, argument string) error {
	pattern := strings.TrimPrefix(name, toolPrefix)
	if pattern == "" || argument != "" || strings.HasSuffix(pattern, "__") || strings.ContainsFunc(pattern, unicode.IsSpace) {
		return errors.New("expected mcp__SERVER, mcp__SERVER__* or mcp__SERVER__TOOL")
	}
	if pattern = strings.ReplaceAll(pattern, "*", shell.Wild); match.Decision != approval.Run {
		pattern = flatten(pattern)
	}
	r.tools = append(r.tools, toolRule{Match: match, pattern: pattern})
	return nil
}

// MCPTool judges a call to a tool of an MCP server.
func (r *Rules) MCPTool(server, tool string) Match {
	found := r.closed[toolKind]
	flatServer, flatName := flatten(server), flatten(server+"__"+tool)
	for i := range r.tools {
		rule := &r.tools[i]
		if rule.Decision == approval.Run && rule.allows(server, tool) ||
			rule.Decision != approval.Run && (shell.Fits(rule.pattern, flatServer) || shell.Fits(rule.pattern, flatName)) {
			found.tighten(rule.Match)
		}
	}
	return found
}

// allows matches the two names apart, so that a server called a__b gains nothing from mcp__a__*.
func (r *toolRule) allows(server, tool string) bool {
	servers, tools, both := strings.Cut(r.pattern, "__")
	return shell.Fits(servers, server) && (!both || shell.Fits(tools, tool))
}

// flatten lets a ban match a name as it is configured and as the model is shown it.
func flatten(name string) string {
	return strings.Map(func(r rune) rune {
		if alphanumeric(r) || r == 0 {
			return r
		}
		return '_'
	}, name)
}
