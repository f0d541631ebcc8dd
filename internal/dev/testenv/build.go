package testenv

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
)

// Binary builds the tokpare command and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tokpare")
	build := exec.Command("go", "build", "-o", path, "./cmd/tokpare")
	build.Dir, build.Env = Root(t), append(os.Environ(), GoEnv(t)...)
	if _, timed := t.(*testing.B); timed {
		build.Env = append(build.Env, "CGO_ENABLED=0") // as it is released, which starts sooner
	}
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return path
}

// GoEnv returns the variables under which a go command finds in its cache all that
// was compiled for this test, whatever its home directory. Any other setting would
// compile everything again. It leaves out debugging tables, which shortens a link.
func GoEnv(t testing.TB) (env []string) {
	t.Helper()
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	var settings map[string]string
	if err := json.Unmarshal(out, &settings); err != nil {
		t.Fatal(err)
	}
	settings["GOFLAGS"] += " -buildvcs=false -ldflags=-s"
	if info, ok := debug.ReadBuildInfo(); ok {
		trimmed := slices.Contains(info.Settings, debug.BuildSetting{Key: "-trimpath", Value: "true"})
		settings["GOFLAGS"] += " -trimpath=" + strconv.FormatBool(trimmed) // it may have been on the command line
	}
	for name, value := range settings {
		env = append(env, name+"="+value)
	}
	return env
}
