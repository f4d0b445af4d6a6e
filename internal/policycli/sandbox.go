package policycli

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/appserver/appserver/core"
	"github.com/appserver/appserver/core/approval"
	"github.com/appserver/appserver/core/item"
	"github.com/appserver/appserver/core/permission"
	"github.com/appserver/appserver/core/review"
	"github.com/appserver/appserver/internal/console"
	"github.com/appserver/appserver/internal/netproxy"
	"github.com/appserver/appserver/internal/proc"
)

// Confine runs a command as a new thread in cwd would run an ordinary one, on this process's own
// streams, and returns its exit code. An empty mode is the configured sandbox.
func Confine(manager *core.Manager, cwd string, mode permission.Mode, argv []string) (int, error) {
	if modes := mode.Enum(); mode != "" && !slices.Contains(modes, string(mode)) {
		return 0, fmt.Errorf("--sandbox is one of %s, not %q", strings.Join(modes, ", "), mode)
	}
	regime, err := manager.Regime(cwd, item.SettingsChange{SandboxMode: mode})
	if err != nil {
		return 0, err
	}
	// No pattern matches the root itself, so only a denial that does not parse refuses it.
	if broken := regime.Rules.Read("/", "/"); broken.Decision == approval.Refuse {
		return 0, fmt.Errorf("%s: %s", broken.Source, broken.Justification)
	}
	command := proc.Command{Argv: argv, Dir: regime.Settings.Cwd, Env: regime.Config.Environment(os.Environ(), regime.Settings.Provider)}
	// The proxy ends with its listeners, which end with the command.
	return manager.Launcher.Run(command, regime.Confinement(), func(http, socks net.Listener) []string {
		return netproxy.Serve(http, socks, unattended(regime)).Env()
	})
}

// unattended lets through the hosts that need no question, since there is nobody to ask.
func unattended(regime *review.Regime) netproxy.Options {
	return netproxy.Options{
		AllowLocal: regime.Network.AllowLocalBinding,
		Allow: func(_ context.Context, target netproxy.Target) error {
			action := approval.Action{Type: approval.ActionNetwork, Host: target.Host, Port: target.Port, Protocol: target.Protocol}
			switch verdict := regime.Judge(&review.Request{Action: action}, nil); {
			case verdict.Decision == approval.Run:
				return nil
			case verdict.DecidedBy == approval.ByRule:
				return &netproxy.Refusal{Reason: netproxy.Denylist, Message: verdict.Reason}
			default:
				return &netproxy.Refusal{Reason: netproxy.Allowlist, Message: verdict.Reason}
			}
		},
		Refused: func(target netproxy.Target, refusal *netproxy.Refusal) {
			console.New(os.Stderr).Line(console.Plain.Of("appserver: refused a connection to %s: %s", target.Address(), refusal.Message))
		},
	}
}
