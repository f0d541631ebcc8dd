package testgen

import (
	"bytes"
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

var (
	givenNames  = []string{"Ada", "Bram", "Chidi", "Dagny", "Emeka", "Farah", "Goran", "Hana", "Inés", "Jun"}
	familyNames = []string{"Aske", "Brandt", "Castellanos", "Dube", "Eriksen", "Fontaine", "Gill", "Haddad"}
	departments = []string{"Engineering", "Sales", "Marketing", "Operations", "Finance", "People"}
	products    = []string{"Steel kettle", "Oak shelf, small", "Desk lamp", "Wool blanket", "Trail map", "Cork mat"}
)

// Flat returns a table of employees as compact JSON, about 140 bytes a row.
func Flat(rows int) []byte {
	g := New(1)
	return list("employees", rows, func(dst []byte, i int) []byte {
		return fmt.Appendf(dst, `{"id":%d,%s,"department":%q,"salary":%d,"rating":%g,"active":%t}`,
			i+1, g.person(), Pick(g, departments...), 45000+g.IntN(100000), float64(g.IntN(50))/10, g.IntN(5) > 0)
	})
}

// Nested returns orders, each with a customer and a few items, as compact
// JSON, about 380 bytes an order.
func Nested(orders int) []byte {
	g := New(2)
	return list("orders", orders, func(dst []byte, i int) []byte {
		dst = fmt.Appendf(dst, `{"id":"ORD-%06d","customer":{"id":%d,%s},"items":[`, i+1, g.IntN(5000), g.person())
		for range 1 + g.IntN(4) {
			dst = fmt.Appendf(dst, `{"sku":"SKU-%05d","name":%q,"quantity":%d,"price":%g},`,
				g.IntN(100000), Pick(g, products...), 1+g.IntN(5), float64(g.IntN(20000))/100)
		}
		return fmt.Appendf(dst[:len(dst)-1], `],"total":%g,"status":%q,"placed":"2026-%02d-%02dT%02d:15:00Z"}`,
			float64(g.IntN(90000))/100, Pick(g, "pending", "shipped", "delivered"), 1+g.IntN(12), 1+g.IntN(28), g.IntN(24))
	})
}

func (g *Generator) person() string {
	given, family := Pick(g, givenNames...), Pick(g, familyNames...)
	return fmt.Sprintf(`"name":"%s %s","email":"%c%s%d@example.com"`, given, family, given[0]|0x20, family, g.IntN(100))
}

func list(key string, count int, appendRecord func(dst []byte, i int) []byte) []byte {
	dst := fmt.Appendf(nil, `{%q:[`, key)
	for i := range count {
		dst = append(appendRecord(dst, i), ',')
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), "]}"...)
}

// Workloads runs a benchmark on flat, nested and real documents. It is given
// a list, since the real workload is every payload in turn.
func Workloads(b *testing.B, run func(b *testing.B, documents [][]byte)) {
	b.Run("flat", func(b *testing.B) { run(b, [][]byte{Flat(6000)}) })
	b.Run("nested", func(b *testing.B) { run(b, [][]byte{Nested(2000)}) })
	b.Run("real", func(b *testing.B) { run(b, Real(b)) })
}

// Real returns the real payloads.
func Real(tb testing.TB) (documents [][]byte) {
	for _, payload := range testenv.Payloads(tb) {
		documents = append(documents, payload.JSON)
	}
	return documents
}

// Peer is what a benchmark is measured against.
type Peer struct {
	Name    string
	Run     func()
	Prepare func() // if set, it comes before each Run and is not timed
}

// Ratio times ours and each peer in turn, so that they share the machine's
// noise, and reports how many times as fast ours is, as "x-NAME". The time and
// throughput that it reports are ours alone, over size bytes. Figures that start
// with "best-" are of each side's fastest round, which a busy machine disturbs least.
func Ratio(b *testing.B, size int, ours func(), peers ...Peer) {
	type timing struct{ total, best float64 }
	timed := func(t *timing, run func()) {
		start := time.Now()
		run()
		took := time.Since(start).Seconds()
		t.total, t.best = t.total+took, min(cmp.Or(t.best, took), took)
	}
	var us timing
	them := make([]timing, len(peers))
	for b.Loop() {
		timed(&us, ours)
		for i, peer := range peers {
			if peer.Prepare != nil {
				peer.Prepare()
			}
			timed(&them[i], peer.Run)
		}
	}
	b.ReportMetric(us.total*1e9/float64(b.N), "ns/op")
	b.ReportMetric(float64(size)*float64(b.N)/us.total/1e6, "MB/s")
	b.ReportMetric(float64(size)/us.best/1e6, "best-MB/s")
	for i, peer := range peers {
		b.ReportMetric(them[i].total/us.total, "x-"+peer.Name)
		b.ReportMetric(them[i].best/us.best, "best-x-"+peer.Name)
	}
}
