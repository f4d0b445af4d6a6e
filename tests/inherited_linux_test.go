package tests

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	v2 "github.com/appserver/appserver/protocol/v2"
)

func TestCommandsKeepTheTimersThatTheServerWasGiven(t *testing.T) {
	slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	require.NoError(t, err)
	p := newRig(t).start()
	for _, policy := range []*v2.SandboxPolicy{nil, {FullAccess: &struct{}{}}} {
		params := execScript("cat /proc/self/timerslack_ns")
		params.SandboxPolicy = policy
		assert.Equal(t, fmt.Sprintln(slack), call(p, v2.CommandExec, params).Stdout)
	}
}

func TestStdinIsLeftAsItWasFound(t *testing.T) {
	stdin, requests, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	fmt.Fprintln(requests, handshakeLine)
	require.NoError(t, requests.Close())
	fd := stdin.Fd() // makes it block, as a shell's pipe does
	command := newRig(t).command()
	command.Stdin = stdin
	require.NoError(t, command.Run())

	flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
	require.NoError(t, err)
	assert.Zero(t, flags&unix.O_NONBLOCK)
}
