package execpolicy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/appserver/appserver/core/item"
)

func TestForcedRemoval(t *testing.T) {
	for _, script := range []string{
		"rm -rf a", "rm -r -f a", "rm a --force", "rm --forc a", "/bin/rm -f a", "env A=1 rm -f a", "sudo rm -fr a >log", "echo $(rm -f a)",
		"bash -c 'rm -f a'", "for f in a; do rm -f $f; done", "rm -f a\n)",
	} {
		assert.True(t, Analyze(script, "").ForcedRemoval(), script)
	}
	for _, script := range []string{"rm a", "rm -r $a", "rm -- -f", "rm --one-file-system a", "echo rm -f a", "git rm -f a", "xargs rm -f", "find -delete"} {
		assert.False(t, Analyze(script, "").ForcedRemoval(), script)
	}
}

func TestKey(t *testing.T) {
	key := Analyze("tool a b", "bash").Key()
	assert.Equal(t, key, Analyze(`tool  'a' "b"`, "/bin/bash").Key())
	for _, other := range []*Script{
		Analyze("tool 'a b'", "bash"), Analyze("tool a b", "sh"), Analyze("tool a b", "/work/bash"), Analyze("CI=1 tool a b", "bash"), Analyze("tool a b &", "bash"),
	} {
		assert.NotEqual(t, key, other.Key())
	}
	assert.NotEqual(t, Analyze("tool '*'", "").Key(), Analyze("tool *", "").Key())
}

func TestQuoteIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		argv := append([]string{"tool"}, rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`*~={},#;\n!é")))).Draw(t, "args")...)
		parts := Analyze(item.QuoteArgv(argv), "").plainParts()
		require.Len(t, parts, 1)
		require.Equal(t, argv, parts[0].Words)
	})
}

func TestProposePrefix(t *testing.T) {
	for _, c := range [][3]string{
		{"npm test unit", "npm test", "npm test"}, {"npm test | npm test a", "npm test", "npm test"}, {"npm run test", "npm run", "npm run test"},
		{"npm test && tool", "npm test x", "npm test"}, {"cargo test && tool", "cargo", "cargo test"}, {"git status", "git", "git status"},
		{"python3 x.py", "python3", "python3 x.py"}, {"tool a", "", "tool a"}, {"python3", "", ""}, {"tool >log", "tool", ""}, {"./tool", "./tool", ""},
	} {
		assert.Equal(t, c[2], strings.Join(Analyze(c[0], "").ProposePrefix(strings.Fields(c[1])), " "), c[0])
	}
}

func TestOverBroad(t *testing.T) {
	for prefix := range strings.SplitSeq("|bash|/bin/sh -c|zsh -lc|python3.12|python3 -c|python -m|node -e|git|git -C a|env|env A=1|sudo|sudo -u me|rm|rm -rf|"+
		"npm run|timeout 9|xargs|sudo git|env python3|uv run|npx|eval|time|find|find .", "|") {
		assert.True(t, overBroad(strings.Fields(prefix)), prefix)
	}
	for prefix := range strings.SplitSeq("tool|npm test|npm run build|git push|python3 -m pytest|bash x.sh|rm junk|env tool|uv run pytest|cargo test|npm", "|") {
		assert.False(t, overBroad(strings.Fields(prefix)), prefix)
	}
}

func TestExecutes(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for script, want := range map[string][]string{
		"cat s/a.py":                  nil,
		"timeout 9 ./a b":             {"/w/a"},
		"python3 -u ~/s/a.py input":   {"/home/me/s/a.py"},
		"cd /s && bash a.sh":          {"/s/a.sh", "/w/a.sh"},
		`sh -c '"$HOME/s/a" --check'`: {"/home/me/s/a"},
		"uv run /s/a.py":              {"/s/a.py"},
	} {
		assert.Subset(t, Analyze(script, "").Executes("/w"), want, script)
		assert.Equal(t, want == nil, Analyze(script, "").Executes("/w") == nil, script)
	}
}

func TestActions(t *testing.T) {
	for script, want := range map[string][]item.CommandAction{
		"cd a && sed -n 1,9p b": {{Kind: item.ReadAction, Command: "sed -n 1,9p b", Path: "/w/a/b"}},
		"rg -g x 'a b' src | head -n 5; ls": {
			{Kind: item.SearchAction, Command: "rg -g x 'a b' src", Query: "a b", Path: "src"}, {Kind: item.ListAction, Command: "ls"},
		},
		"find . -name a": {{Kind: item.SearchAction, Command: "find . -name a", Query: "a", Path: "."}},
		"find . -delete": {{Command: "find . -delete"}},
		"cat a && make":  {{Command: "cat a && make"}},
		"cat a >b":       {{Command: "cat a >b"}},
		"ls | sort -o b": {{Command: "ls | sort -o b"}},
	} {
		assert.Equal(t, want, Analyze(script, "").Actions("/w"), script)
	}
}
