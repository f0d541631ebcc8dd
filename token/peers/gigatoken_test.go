//go:build peers

package peers

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/pkoukk/tiktoken-go-loader/assets"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/o200k"
)

// BenchmarkRatioGigatoken counts on one thread. It needs .ci/peers/optional/speed.sh.
func BenchmarkRatioGigatoken(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const name = "o200k_base.tiktoken"
	path := filepath.Join(b.TempDir(), name)
	ranks, err := assets.Assets.ReadFile(name)
	if err == nil {
		err = os.WriteFile(path, ranks, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
	for _, workload := range workloads(b) {
		b.Run(workload.name, func(b *testing.B) {
			rival := testgen.StartRival(b, testenv.Peer(b, "speed"), "gigatoken", path, workload.texts)
			rival.RatioCounting(b, func() func([]byte) int { return (*engine.Engine)(o200k.Encoding()).Fresh().Count })
		})
	}
}
