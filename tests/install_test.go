//go:build install

package tests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	hostPlatform = runtime.GOOS + "-" + runtime.GOARCH
	testRelease  = "9.8.7"
)

const typesConsumer = `import { v2, type ClientRequest } from "appserver-protocol";
import type { ThreadStartParams } from "appserver-protocol/v2";
import type { PolicyExplainParams } from "appserver-protocol/experimental/v2";

const params: ThreadStartParams = { approvalPolicy: "on-request" };
export const request: ClientRequest = { id: 1, method: "thread/start", params };
export const explain: PolicyExplainParams = { action: { type: "command", command: "ls" } };
// @ts-expect-error: this would compile if the types had resolved to any.
export const wrong: v2.AskForApproval = "sometimes";
`

// runIn runs a program that must succeed, and returns its output.
func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir = dir
	// Variables that were given to the make that runs this test must not reach the clone's.
	command.Env = append(command.Environ(), "MAKEFLAGS=", "DESTDIR=")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s %v\n%s", program, args, output)
	return string(output)
}

// cloneProject clones the last commit through a Git URL.
func cloneProject(t *testing.T) string {
	t.Helper()
	top, err := filepath.Abs("..")
	require.NoError(t, err)
	clone := filepath.Join(t.TempDir(), "a clone")
	runIn(t, "", "git", "clone", "--quiet", "--depth=1", "file://"+top, clone)
	return clone
}

// distribute makes a release for this platform, and returns its folder. The clone is then gone.
func distribute(t *testing.T) string {
	t.Helper()
	clone, dist := cloneProject(t), filepath.Join(t.TempDir(), "dist")
	runIn(t, clone, "make", "dist", "PLATFORMS="+hostPlatform, "VERSION="+testRelease)
	require.NoError(t, os.Rename(clone+"/dist", dist))
	require.NoError(t, os.RemoveAll(clone))
	return dist
}

func TestInstallFromACloneAndUninstall(t *testing.T) {
	clone, stage := cloneProject(t), filepath.Join(t.TempDir(), "a stage")
	assertWholeDemo(t, runIn(t, clone, "make", "demo"))
	runIn(t, clone, "make", "install", "DESTDIR="+stage, "PREFIX=/opt/app")
	require.NoError(t, os.Rename(clone, clone+" moved"))

	installed := stage + "/opt/app/bin/appserver"
	assertWholeDemo(t, runIn(t, t.TempDir(), installed, "demo"))
	assert.Regexp(t, `appserver \d+\.\d+\.\d+`, runIn(t, "", installed, "--version"))
	runIn(t, "", "bash", "-n", stage+"/opt/app/share/bash-completion/completions/appserver")

	runIn(t, clone+" moved", "make", "uninstall", "DESTDIR="+stage, "PREFIX=/opt/app")
	assert.Empty(t, runIn(t, stage, "find", ".", "-type", "f"))
}

func TestInstallFromARelease(t *testing.T) {
	dist := distribute(t)
	name, types := "appserver-"+testRelease+"-"+hostPlatform, "appserver-protocol-"+testRelease+".tgz"

	t.Run("the checksums hold, also for a release from another clone", func(t *testing.T) {
		var want strings.Builder
		for _, archive := range []string{name + ".tar.gz", types} {
			content, err := os.ReadFile(filepath.Join(dist, archive))
			require.NoError(t, err)
			fmt.Fprintf(&want, "%x  %s\n", sha256.Sum256(content), archive)
		}
		for _, folder := range []string{dist, distribute(t)} {
			assert.Equal(t, want.String(), runIn(t, folder, "cat", "SHA256SUMS"))
		}
	})

	t.Run("the demo runs from the archive", func(t *testing.T) {
		folder := t.TempDir()
		runIn(t, folder, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
		unpacked := filepath.Join(folder, name, "appserver")
		assertWholeDemo(t, runIn(t, folder, unpacked, "demo"))
		assert.Contains(t, runIn(t, folder, unpacked, "--version"), "appserver "+testRelease)
		assert.FileExists(t, filepath.Join(folder, name, "docs/providers.md"))
	})

	t.Run("the types resolve under nodenext", func(t *testing.T) {
		project := t.TempDir()
		runIn(t, "", "cp", "../schema/package.json", project) // it pins the compiler
		require.NoError(t, os.WriteFile(project+"/client.ts", []byte(typesConsumer), 0o644))
		runIn(t, project, "npm", "install", "--no-audit", "--no-fund", filepath.Join(dist, types))
		runIn(t, project, "node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--verbatimModuleSyntax", "client.ts")
		runIn(t, project, "node", "client.js")
	})
}
