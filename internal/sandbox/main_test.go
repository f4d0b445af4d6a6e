package sandbox

import (
	"os"
	"testing"
)

// roles are programs that tests run, by the name that they pass as the first argument.
var roles = map[string]func(args []string) int{}

func TestMain(m *testing.M) {
	Main()
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		os.Exit(roles[os.Args[1]](os.Args[2:]))
	}
	os.Exit(m.Run())
}
