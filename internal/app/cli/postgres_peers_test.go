//go:build peers && unix

package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// TestPeerPostgres runs the commands that take a store against a real server, which is $DB.
func TestPeerPostgres(t *testing.T) {
	server, root := testenv.StartPostgres(t), testenv.Root(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "postgres"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("DB", server.NewDatabase())
			return nil
		},
	})
}
