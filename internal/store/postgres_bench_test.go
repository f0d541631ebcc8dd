//go:build peers && unix

package store

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/token/o200k"
)

var loadedDays = flag.Int("days", 8, "over how many days the ten million calls are spread")

// loadTenMillion records one hour of calls, and has the server repeat that hour.
func loadTenMillion(b *testing.B, server *testenv.Postgres, address string) (s *Store, end time.Time) {
	hours, first := *loadedDays*24, start.Truncate(time.Hour)
	s, perHour := openAt(b, address), (10_000_000+hours-1)/hours
	im := Import{Into: s}
	for n := range perHour {
		c := teamCall(n)
		c.Time = first.Add(time.Duration(n) * time.Hour / time.Duration(perHour))
		check(b, im.AddCalls(b.Context(), c))
	}
	check(b, im.Flush(b.Context()))
	again := fmt.Sprintf("generate_series(%d, %d, %[1]d) AS later", hour, int64(hours-1)*hour)
	shifted := strings.NewReplacer("uid,", "to_hex(later) || uid,", " time,", " time + later,").Replace(callColumns)
	server.SQL(address, "SET work_mem = '256MB'", "SET maintenance_work_mem = '1GB'",
		"ALTER TABLE calls DROP CONSTRAINT calls_pkey, DROP CONSTRAINT calls_uid_key", "DROP INDEX calls_by_time",
		"INSERT INTO calls (source, "+callColumns+") SELECT source, "+shifted+" FROM "+again+", LATERAL (SELECT * FROM calls OFFSET later * 0) AS c",
		"ALTER TABLE calls ADD PRIMARY KEY (id), ADD UNIQUE (uid)", "CREATE INDEX calls_by_time ON calls (time)",
		"INSERT INTO call_sums (hour, source, kind, earliest, latest, largest, "+counterColumns()+
			") SELECT hour + later, source, kind, earliest + later, latest + later, largest, "+counterColumns()+" FROM call_sums, "+again+" ORDER BY 1",
		"INSERT INTO sessions SELECT server, "+labelColumns+", session # later, earliest + later, latest + later FROM sessions, "+again,
		fmt.Sprintf("UPDATE field_totals SET weight = weight * %d", hours), fmt.Sprintf("UPDATE field_costs SET tokens = tokens * %d", hours),
		"ANALYZE", "CHECKPOINT")
	return s, first.Add(time.Duration(hours) * time.Hour)
}

// BenchmarkTenMillion times a week's report that starts in the middle of an hour,
// and then recording into the same store.
func BenchmarkTenMillion(b *testing.B) {
	server := testenv.StartPostgres(b)
	address := server.NewDatabase()
	s, end := loadTenMillion(b, server, address)
	since := end.Add(-meter.Week - 59*time.Minute)
	count := func() int {
		return must(strconv.Atoi(server.SQL(address, fmt.Sprint("SELECT count(*) FROM calls WHERE time >= ", since.UnixMicro()))))
	}
	want := count()
	b.Logf("%d calls in the week; bytes a call: %s", want, server.SQL(address, "SELECT pg_database_size(current_database()) / 10000000"))

	for _, by := range [][]traffic.Dimension{nil, {traffic.ByUser, traffic.ByDay}} {
		b.Run(fmt.Sprint("week's report by ", by), func(b *testing.B) {
			for b.Loop() {
				ledger := traffic.NewLedger(traffic.Options{Since: since, By: by})
				check(b, ledger.AddStore(b.Context(), s))
				if got := ledger.Report(traffic.ReportOptions{Tokenizer: o200k.Encoding()}).Total.Calls; got != want {
					b.Fatalf("%d calls, want %d", got, want)
				}
			}
		})
	}
	b.Run("count of the week's rows", func(b *testing.B) {
		for b.Loop() {
			count()
		}
	})
	for _, size := range []int{1, 10, 1000} {
		b.Run(fmt.Sprint("four writers with batches of ", size), func(b *testing.B) { benchmarkWriters(b, s, size, end) })
	}
	b.Run("prune an hour", func(b *testing.B) {
		before, removed := start.Truncate(time.Hour), 0
		for b.Loop() {
			before = before.Add(time.Hour)
			removed += must(s.Prune(b.Context(), before, false)).Calls
		}
		b.ReportMetric(float64(removed)/b.Elapsed().Seconds(), "calls/s")
	})
}

func benchmarkWriters(b *testing.B, s *Store, size int, now time.Time) {
	const writers, batches = 4, 20
	for b.Loop() {
		var all sync.WaitGroup
		for w := range writers {
			all.Go(func() {
				for i := range batches {
					calls := make([]meter.Call, size)
					for n := range calls {
						calls[n] = teamCall((w*batches+i)*max(size, 50) + n)
						calls[n].Time = now
					}
					if err := s.Record(b.Context(), calls, nil); err != nil {
						b.Error(err)
					}
				}
			})
		}
		all.Wait()
	}
	b.ReportMetric(float64(b.N*writers*batches*size)/b.Elapsed().Seconds(), "calls/s")
}
