package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// addedLatency calls a server directly and through a proxy in turn, and reports
// the difference of the medians, and of the best times for when the machine is
// busy. The pause lets the proxy finish measuring, as it would while a model thinks.
func addedLatency(b *testing.B, server []string, pause time.Duration, flags ...string) *process {
	direct, proxy := start(b, server), start(b, proxied(server, append(flags, "--db", tempDB(b))...))
	times := make(map[*process][]float64)
	for b.Loop() {
		for _, p := range []*process{direct, proxy} {
			time.Sleep(pause)
			began := time.Now()
			p.call()
			times[p] = append(times[p], time.Since(began).Seconds()*1000)
		}
	}
	median := func(p *process) float64 { return slices.Sorted(slices.Values(times[p]))[len(times[p])/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(direct), "direct-ms")
	b.ReportMetric(median(proxy)-median(direct), "added-ms")
	b.ReportMetric(slices.Min(times[proxy])-slices.Min(times[direct]), "best-added-ms")
	return proxy
}

func policyOf(b *testing.B, rule string) string {
	return tempFile(b, fmt.Sprintf("version: 1\ntools:\n  tool: {%s}\n", rule))
}

func BenchmarkSmallCall(b *testing.B) {
	server := canned(b, string(testgen.Flat(5)))
	b.Run("measured", func(b *testing.B) { addedLatency(b, server, time.Millisecond) })
	b.Run("shaped", func(b *testing.B) { addedLatency(b, server, time.Millisecond, "--policy", policyOf(b, "format: toon")) })
}

// megabyte returns a generated document of just over 1 MB.
func megabyte(generate func(int) []byte) string {
	return string(generate(1_010_000 * 500 / len(generate(500))))
}

func BenchmarkMegabyteResult(b *testing.B) {
	for _, tt := range []struct {
		data     string
		generate func(int) []byte
	}{{"flat", testgen.Flat}, {"nested", testgen.Nested}} {
		server := canned(b, megabyte(tt.generate))
		for _, rule := range []string{"", "format: toon", "format: dense", "fields: [id], limit: 20", "format: dense, max_tokens: 10000"} {
			b.Run(tt.data+"/"+rule, func(b *testing.B) { addedLatency(b, server, 150*time.Millisecond, "--policy", policyOf(b, rule)) })
		}
	}
}

func BenchmarkHundredMegabytes(b *testing.B) {
	proxy := addedLatency(b, canned(b, strings.Repeat("A line of a very long log. ", 100_000_000/27)), 0)
	b.ReportMetric(proxy.peakMegabytes(), "peak-MB")
}

// shareStore runs eight proxies on one store, and returns their largest peak
// memory after each quarter of the calls.
func shareStore(t testing.TB, calls int) (peaks [4]float64) {
	const proxies = 8
	db, server := tempDB(t), canned(t, string(testgen.Flat(2)))
	var mu sync.Mutex
	var clients sync.WaitGroup
	for range proxies {
		p := start(t, proxied(server, "--db", db))
		clients.Go(func() {
			for quarter := range peaks {
				for range calls / proxies / len(peaks) {
					p.call()
				}
				mu.Lock()
				peaks[quarter] = max(peaks[quarter], p.peakMegabytes())
				mu.Unlock()
			}
			p.finish()
		})
	}
	clients.Wait()
	if got := recorded(t, db)["tool"]; got != calls {
		t.Errorf("%d of %d calls were recorded", got, calls)
	}
	return peaks
}

func TestProxiesShareAStore(t *testing.T) {
	t.Parallel()
	shareStore(t, 1600)
}

func BenchmarkEightProxies(b *testing.B) {
	for b.Loop() {
		for quarter, peak := range shareStore(b, 100_000) {
			b.ReportMetric(peak, fmt.Sprintf("peak-MB-q%d", quarter+1))
		}
	}
}
