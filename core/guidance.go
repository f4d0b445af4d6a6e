package core

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/appserver/appserver/core/instructions"
	"github.com/appserver/appserver/core/item"
	"github.com/appserver/appserver/core/review"
	"github.com/appserver/appserver/core/tool"
)

var (
	//go:embed prompts/base.md
	basePrompt string
	//go:embed prompts/plan.md
	planPrompt string
	//go:embed prompts/compact.md
	compactPrompt string
	//go:embed prompts/review.md
	reviewPrompt string
)

var personalities = map[string]string{
	"friendly":  "Be warm and encouraging, and explain your reasoning as you would to a colleague who is learning.",
	"pragmatic": "Be direct and spare. Give facts, trade-offs and next steps, and skip the pleasantries.",
}

// brief tells the model whatever has changed in its surroundings. It runs once a turn.
func (turn *Turn) brief(history *conversation, regime *review.Regime) {
	t, settings := turn.thread, regime.Settings
	t.mu.Lock()
	developer := cmp.Or(t.developerInstructions, regime.Config.DeveloperInstructions)
	t.mu.Unlock()
	history.tell(turn, item.Developer, developerTag, developer)
	history.tell(turn, item.Developer, personalityTag, personalities[settings.Personality])
	history.tell(turn, item.Developer, skillsTag, instructions.Catalog(turn.skills))
	turn.briefOnSettings(history, regime)

	var project strings.Builder
	for _, document := range documents(regime) {
		fmt.Fprintf(&project, "From %s:\n\n%s\n\n", document.Path, strings.TrimSpace(document.Text))
	}
	history.tell(turn, item.User, projectTag, project.String())
}

// briefOnSettings runs before every step, so that a change reaches a running turn.
func (turn *Turn) briefOnSettings(history *conversation, regime *review.Regime) {
	settings := regime.Settings
	history.tell(turn, item.Developer, permissionsTag, regime.Guidance())
	mode := settings.ModeInstructions
	if mode == "" && settings.PlanMode {
		mode = planPrompt
	}
	history.tell(turn, item.Developer, modeTag, mode)
	history.tell(turn, item.User, environmentTag,
		"Working folder: "+settings.Cwd+"\nShell: "+tool.UserShell()+"\nSystem: "+runtime.GOOS+"\nDate: "+time.Now().Format(time.DateOnly))
}

func documents(regime *review.Regime) []instructions.Document {
	cfg := regime.Config
	return instructions.Documents(instructions.Options{
		Home: cfg.Home, Cwd: regime.Settings.Cwd, ProjectRoot: cfg.ProjectRoot,
		MaxBytes: int(cfg.ProjectDocMaxBytes), FallbackNames: cfg.ProjectDocFallbackFilenames, CanRead: regime.CanRead,
	})
}

// InstructionSources lists the AGENTS.md files that the model is given.
func (t *Thread) InstructionSources() []string {
	var paths []string
	for _, document := range documents(t.Regime()) {
		paths = append(paths, document.Path)
	}
	return paths
}

// SetSkillRoots names further folders of skills, for every thread from its next turn on.
func (m *Manager) SetSkillRoots(roots []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.skillRoots = roots
}

// Skills finds the skills within reach of the regime's folder, and those that failed to load.
func (m *Manager) Skills(regime *review.Regime) ([]instructions.Skill, []instructions.Problem) {
	m.mu.Lock()
	roots := m.skillRoots
	m.mu.Unlock()
	cfg := regime.Config
	userHome, _ := os.UserHomeDir() // without one there are no skills in it
	skills, problems := instructions.Skills(instructions.SkillOptions{
		Home: cfg.Home, UserHome: userHome, Cwd: regime.Settings.Cwd, ProjectRoot: cfg.ProjectRoot,
		SystemDir: m.Config.SystemDir(), ExtraRoots: roots, CanRead: regime.CanRead,
	})
	for i := range skills {
		skills[i].Enabled = cfg.SkillEnabled(skills[i].Name, skills[i].Path)
	}
	return skills, problems
}

func skillPaths(skills []instructions.Skill) []string {
	paths := make([]string, len(skills))
	for i, skill := range skills {
		paths[i] = skill.Path
	}
	return paths
}
