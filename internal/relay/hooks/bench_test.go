package hooks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// BenchmarkRatioHook times the whole process, recording included, against a bare start.
func BenchmarkRatioHook(b *testing.B) {
	binary, home := testenv.Binary(b), b.TempDir()
	history := strings.Repeat(`"a prompt that was typed here",`, 1<<16) // 2 MB
	state := `{"history":[` + history + `""],"mcpServers":{"a":{"command":"tokpare","args":["proxy"]}}}`
	if err := os.WriteFile(filepath.Join(home, ".claude.json"), []byte(state), 0o600); err != nil {
		b.Fatal(err)
	}
	run := func(input string, args ...string) (wall, processor float64) {
		cmd, start := exec.Command(binary, args...), time.Now()
		cmd.Env, cmd.Stdin = []string{"HOME=" + home}, strings.NewReader(input)
		if out, err := cmd.Output(); err != nil || len(out) == 0 {
			b.Fatalf("%v: got %q, %v", args, out, err)
		}
		return time.Since(start).Seconds() * 1e3, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1e3
	}
	for name, event := range map[string]string{"shell": bash("gh issue list", table, ""), "mcp": call("mcp__b__list", "{}", blocks)} {
		b.Run(name, func(b *testing.B) {
			samples := make(map[string][]float64)
			for b.Loop() {
				_, bare := run("", "--version")
				wall, processor := run(fmt.Sprintf(`{"hook_event_name":"PostToolUse","session_id":"%d",%s}`, time.Now().UnixNano(), event), "hook", "claude-code")
				for unit, value := range map[string]float64{"ms": wall, "processor-ms": processor, "x-start": bare / processor} {
					samples[unit] = append(samples[unit], value)
				}
			}
			for unit, values := range samples {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
		})
	}
}
