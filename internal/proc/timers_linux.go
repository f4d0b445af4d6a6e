package proc

import (
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const relaxedSlack = uintptr(500 * time.Microsecond)

// inheritedSlack is zero until the timers have been relaxed.
var inheritedSlack atomic.Uintptr

// RelaxTimers lets the kernel wake this process's timers up to half a millisecond late. Go's monitor
// thread otherwise wakes every 70 µs while anything runs, and takes the core from the work itself.
// It does nothing in a build with cgo.
func RelaxTimers() {
	slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err != nil || slack == 0 || uintptr(slack) >= relaxedSlack { // a real-time process has none
		return
	}
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, relaxedSlack, 0); errno == 0 {
		inheritedSlack.Store(uintptr(slack))
	}
}

// Launch is cmd.Start for a child whose timers must be as exact as ours were before RelaxTimers.
func Launch(cmd *exec.Cmd) error {
	if slack := inheritedSlack.Load(); slack != 0 {
		runtime.LockOSThread() // a child takes its slack from the thread that starts it
		defer runtime.UnlockOSThread()
		setSlack(slack)
		defer setSlack(relaxedSlack)
	}
	return cmd.Start()
}

// setSlack cannot fail where RelaxTimers has succeeded.
func setSlack(nanoseconds uintptr) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, nanoseconds, 0, 0, 0) }
