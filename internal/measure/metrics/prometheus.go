package metrics

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// ServeHTTP writes the metrics in Prometheus's text format.
func (r *Registry) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var text []byte
	for _, all := range r.snapshot() {
		name, types := all[0].prometheusName, [...]string{counter: "counter", gauge: "gauge", histogram: "histogram"}
		text = fmt.Appendf(text, "# HELP %s %s\n# TYPE %s %s\n", name, all[0].help, name, types[all[0].kind])
		for _, s := range all {
			text = s.appendSamples(text)
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(text) // fails only if the scraper has gone
}

func (s series) appendSamples(text []byte) []byte {
	name, labels := s.prometheusName, s.labels()
	if s.kind != histogram {
		return fmt.Appendf(text, "%s{%s} %s\n", name, labels, number(s.sum))
	}
	var count uint64
	for i, inBucket := range s.buckets {
		bound := "+Inf"
		if count += inBucket; i < len(s.bounds) {
			bound = number(s.bounds[i])
		}
		text = fmt.Appendf(text, "%s_bucket{%s,le=%q} %d\n", name, labels, bound, count)
	}
	return fmt.Appendf(text, "%[1]s_sum{%[2]s} %[3]s\n%[1]s_count{%[2]s} %[4]d\n", name, labels, number(s.sum), count)
}

func (s series) labels() string {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	labels := make([]string, len(s.attributes))
	for i, a := range s.attributes {
		labels[i] = strings.ReplaceAll(a.key, ".", "_") + `="` + escaper.Replace(a.value) + `"`
	}
	return strings.Join(labels, ",")
}

func number(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
