package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/script")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"tokpare": func() { os.Exit(Main()) },
	})
}

// TestScript runs each file of testdata/script with tokpare as a real process,
// in an empty directory and a clean environment. Besides testscript's own
// commands, a script has:
//
//	status N COMMAND...   run a command that must exit with status N
//	shared                set $SHARED to ../shared, or skip where that is absent
//	$ROOT                 the repository
func TestScript(t *testing.T) {
	root := testenv.Root(t)
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": scriptStatus,
			"shared": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Setenv("SHARED", testenv.Shared(ts.Value(testKey{}).(testing.TB)))
			},
		},
	})
}

type testKey struct{}

func scriptStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
