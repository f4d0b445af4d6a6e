package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExampleIsWhatTheGuideShows(t *testing.T) {
	code, err := os.ReadFile("../examples/client.mts")
	require.NoError(t, err)
	guide, err := os.ReadFile("../docs/client-guide.md")
	require.NoError(t, err)
	assert.Contains(t, string(guide), "```ts\n"+string(code)+"```\n")
}

// compileExample type-checks the example. Only CI fetches the compiler by itself.
func compileExample(r *rig) string {
	const tsc = "../examples/node_modules/typescript/bin/tsc"
	_, noNode := exec.LookPath("node")
	if _, noCompiler := os.Stat(tsc); noNode != nil || noCompiler != nil {
		if os.Getenv("CI") == "" {
			r.t.Skip("needs Node.js, and `npm install` in examples/")
		}
		install := exec.Command("npm", "install", "--no-audit", "--no-fund")
		install.Dir = "../examples"
		output, err := install.CombinedOutput()
		require.NoError(r.t, err, string(output))
	}
	output, err := exec.Command("node", tsc, "-p", "../examples", "--outDir", r.root+"/built").CombinedOutput()
	require.NoError(r.t, err, string(output))
	return r.root + "/built/examples/client.mjs"
}

func TestExampleRunsATurnWithAnApproval(t *testing.T) {
	r := newRig(t)
	program := compileExample(r)
	for answer, files := range map[string]int{"y\n": 1, "n\n": 0} {
		temporary, err := os.MkdirTemp(r.root, "tmp-")
		require.NoError(t, err)
		example := exec.Command("node", program, binary)
		example.Dir, example.Env, example.Stdin = r.work, append(r.env, "TMPDIR="+temporary), strings.NewReader(answer)

		output, err := example.CombinedOutput()

		require.NoError(t, err, string(output))
		assert.Regexp(t, `(?s)scripted-demo.txt.*Allow it\?.*turn completed`, string(output))
		written, err := filepath.Glob(temporary + "/*/outside/scripted-demo.txt")
		require.NoError(t, err)
		assert.Len(t, written, files, answer)
	}
}
