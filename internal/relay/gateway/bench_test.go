package gateway

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// againstPlainProxy sends a history with one new result directly, through a reverse proxy
// that reads nothing and through a gateway, in turn. It reports on the medians, and on the
// best times for when the machine is busy. The pause lets the gateway finish measuring, as it
// would while a model thinks.
func againstPlainProxy(b *testing.B, d dialect, earlier int, result func(n int) string, pause time.Duration) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `{"usage":{"input_tokens":1}}`)
	}))
	defer provider.Close()
	target, _ := url.Parse(provider.URL)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer proxy.Close()
	direct, plain, ours := &rig{TB: b, url: provider.URL}, &rig{TB: b, url: proxy.URL}, &rig{TB: b}
	ours.start(Config{}, provider.URL)

	nth := func(n int) step {
		return step{fmt.Sprintf("call_%020d", n), "list", fmt.Sprintf(`{"page":%d}`, n), result(n)}
	}
	var steps []step
	for n := range earlier {
		steps = append(steps, nth(n))
	}
	tools := d.define("list", "Lists.", wordySchema)
	ours.post(d.path, d.request(tools, steps...))
	times, size := make(map[*rig][]float64), 0
	for n := earlier; b.Loop(); n++ {
		request := d.request(tools, append(steps, nth(n))...)
		for _, r := range []*rig{direct, plain, ours} {
			time.Sleep(pause)
			start := time.Now()
			r.post(d.path, request)
			times[r], size = append(times[r], time.Since(start).Seconds()*1000), len(request)
		}
	}
	median := func(r *rig) float64 { return slices.Sorted(slices.Values(times[r]))[len(times[r])/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(size)/1000, "request-kB")
	b.ReportMetric(median(ours)-median(direct), "added-ms")
	b.ReportMetric(slices.Min(times[ours])-slices.Min(times[direct]), "best-added-ms")
	b.ReportMetric(median(plain)/median(ours), "x-plain")
}

func BenchmarkRatioToPlainProxy(b *testing.B) {
	for _, tt := range []struct {
		name    string
		earlier int
		result  []byte
		pause   time.Duration
	}{
		{"small", 0, testgen.Flat(5), time.Millisecond},
		{"megabyte", 50, testgen.Nested(51), 30 * time.Millisecond},
		{"megabyte-in-small-results", 1000, testgen.Flat(5), 30 * time.Millisecond},
	} {
		for _, d := range dialects {
			b.Run(tt.name+"/"+d.name, func(b *testing.B) {
				result := func(n int) string { return strings.Replace(string(tt.result), "{", fmt.Sprintf(`{"page":%d,`, n), 1) }
				againstPlainProxy(b, d, tt.earlier, result, tt.pause)
			})
		}
	}
}

func BenchmarkFiveHundredStreams(b *testing.B) {
	for b.Loop() {
		heap := streamsHeap(b, 500, 4)
		b.ReportMetric(float64(heap[0])/1000, "first-kB/stream")
		b.ReportMetric(float64(heap[len(heap)-1])/1000, "last-kB/stream")
	}
}
