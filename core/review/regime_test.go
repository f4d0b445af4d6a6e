package review

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appserver/appserver/core/approval"
	"github.com/appserver/appserver/core/permission"
)

func TestAReadDenialDoesNotStopMCPCallsUnderFullAccess(t *testing.T) {
	s := newSpy(t, "", "approvals.deny = ['Read(.env)']")
	s.settings.Policy = approval.Never
	assert.False(t, s.allows(toolCall("{}")))
	s.settings.Sandbox.Mode = permission.FullAccess
	assert.True(t, s.allows(toolCall("{}")))
}

func TestABrokenConfigOfAnUntrustedProjectLiftsNoBan(t *testing.T) {
	for text, want := range map[string]approval.Decision{
		"[approvals]\ndeny = ['Bash(erase *)']\nremember = 'always'": approval.Refuse,
		"[approvals]\ndeny = ['Bash(erase *)']\nmodel = ":            approval.Ask,
		"[approvals]\ndeny = 'Bash(erase *)'":                        approval.Ask,
		"model = ":                                                   approval.Run,
	} {
		s := newSpy(t, "", "")
		require.NoError(t, os.Mkdir(filepath.Join(s.settings.Cwd, ".codex"), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(s.settings.Cwd, ".codex", "config.toml"), []byte(text), 0o600))
		regime := s.Regime()
		assert.Equal(t, want, regime.Judge(command("erase all"), nil).Decision, text)
		assert.Equal(t, want == approval.Ask, regime.Judge(edit("file", ""), nil).Decision == approval.Ask, text)
		assert.Empty(t, regime.Rules.Problems, text)
	}
}
