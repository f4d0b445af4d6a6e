package item

import (
	"github.com/appserver/appserver/core/approval"
	"github.com/appserver/appserver/core/permission"
)

// Settings are what a thread runs under. They are stored with it, and restored by a resume or a
// fork. An empty string means "not set".
type Settings struct {
	Cwd      string
	Policy   approval.Policy
	Reviewer approval.Reviewer
	Sandbox  permission.Sandbox

	Provider    string
	Model       string
	Effort      string
	Summary     string
	ServiceTier string
	Personality string

	// PlanMode has the model investigate and propose instead of acting.
	PlanMode bool
	// ModeInstructions replace our own text for the collaboration mode.
	ModeInstructions string
}
