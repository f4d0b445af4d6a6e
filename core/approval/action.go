package approval

import (
	"cmp"
	"fmt"
	"time"
)

// ActionType tells the kinds of Action apart.
type ActionType string

// The action types.
const (
	ActionCommand     ActionType = "command"
	ActionFileChange  ActionType = "fileChange"
	ActionNetwork     ActionType = "network"
	ActionMCPToolCall ActionType = "mcpToolCall"
	// ActionPermissions asks for wider access. It does nothing by itself, so the log leaves it out.
	ActionPermissions ActionType = "permissions"
)

// Action is something that the policy judges, in the form that the decision log stores. It holds
// all that is needed to judge it again.
type Action struct {
	Type ActionType `json:"type"`

	// Command is the script as the model wrote it. Shell is empty for the user's own shell.
	Command string `json:"command,omitzero"`
	Shell   string `json:"shell,omitzero"`
	Cwd     string `json:"cwd,omitzero"`
	// Escalate asks to leave the sandbox; Widen asks for more room inside it.
	Escalate bool `json:"escalate,omitzero"`
	Widen    bool `json:"widen,omitzero"`

	Paths []string `json:"paths,omitzero"`

	Host     string   `json:"host,omitzero"`
	Port     uint16   `json:"port,omitzero"`
	Protocol Protocol `json:"protocol,omitzero"`

	Server string `json:"server,omitzero"`
	Tool   string `json:"tool,omitzero"`
	// ReadOnly is the server's own claim about the tool.
	ReadOnly bool `json:"read_only,omitzero"`
}

// Protocol is how a command reached the managed proxy.
type Protocol string

// The protocols. HTTPS stands for any CONNECT tunnel.
const (
	HTTP      Protocol = "http"
	HTTPS     Protocol = "https"
	SOCKS5TCP Protocol = "socks5Tcp"
)

// Enum lists the protocols.
func (Protocol) Enum() []string { return []string{string(HTTP), string(HTTPS), string(SOCKS5TCP)} }

// Decider is who settled an action.
type Decider string

// The deciders, in the order in which they are consulted.
const (
	ByRule     Decider = "rule"
	ByPolicy   Decider = "policy"
	ByGrant    Decider = "grant"
	ByHook     Decider = "hook"
	ByGuardian Decider = "guardian"
	ByUser     Decider = "user"
)

// Enum lists the deciders.
func (Decider) Enum() []string {
	return []string{string(ByRule), string(ByPolicy), string(ByGrant), string(ByHook), string(ByGuardian), string(ByUser)}
}

// Record is one line of a thread's decision log. Its Decision is Run or Refuse.
type Record struct {
	At        time.Time
	TurnID    string
	Action    Action
	Decision  Decision
	DecidedBy Decider
}

// Source is the place in a file where a rule or a setting stands. Line is 0 where it is not known.
type Source struct {
	Path string
	Line int
}

// String is PATH:LINE, as far as they are known.
func (s Source) String() string {
	if s.Line == 0 {
		return cmp.Or(s.Path, "config override")
	}
	return fmt.Sprintf("%s:%d", s.Path, s.Line)
}
