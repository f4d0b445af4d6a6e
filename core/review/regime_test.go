package review

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
