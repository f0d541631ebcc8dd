//go:build peers && unix

package store

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

func TestPeerPostgres(t *testing.T) {
	server := testenv.StartPostgres(t)
	runSuite(t, func(*testing.T) string { return server.NewDatabase() })
	for _, tt := range []struct {
		name string
		test func(*testing.T, *testenv.Postgres)
	}{
		{"refusals", testRefusals},
		{"the manual's privileges", testPrivileges},
		{"handles", testHandles},
		{"outage", testOutage},
	} {
		t.Run(tt.name, func(t *testing.T) {
			isolateHome(t)
			tt.test(t, server)
		})
	}
}

func testRefusals(t *testing.T, server *testenv.Postgres) {
	foreign, newer := server.NewDatabase(), server.NewDatabase()
	server.SQL(foreign, "CREATE TABLE sessions (cookie TEXT)")
	openAt(t, newer)
	server.SQL(newer, "UPDATE tokpare_schema SET version = 999")
	for address, want := range map[string]string{
		foreign:                            "another program's",
		newer:                              "upgrade tokpare",
		server.URL("stranger", "postgres"): "authentication failed",
		server.URL("admin", "missing"):     "does not exist",
	} {
		_, err := Open(t.Context(), address)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testenv.PostgresPassword) ||
			errors.Is(err, ErrRefused) != (address == foreign || address == newer) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := OpenReadOnly(t.Context(), foreign); !errors.Is(err, ErrEmpty) {
		t.Errorf("a reader got %v", err)
	}
	if tables := server.SQL(foreign, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"); tables != "sessions" {
		t.Errorf("a refused database has the tables %q", tables)
	}
}

// testPrivileges runs the manual's own statements.
func testPrivileges(t *testing.T, server *testenv.Postgres) {
	manual := must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "measure", "teams.md")))
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(manual, 2)
	run := func(url string, block []byte) {
		server.SQL(url, strings.SplitAfter(strings.TrimSpace(strings.ReplaceAll(string(block), "'…'", "'"+testenv.PostgresPassword+"'")), ";\n")...)
	}
	run(server.URL("admin", "postgres"), blocks[0][1])
	owner := openAt(t, server.URL("tokpare_owner", "tokpare"))
	check(t, owner.SetRetention(t.Context(), meter.Day))
	run(server.URL("tokpare_owner", "tokpare"), blocks[1][1])

	b := randomTraffic(100)
	b.Calls[0].Capture, b.Definitions = &meter.Capture{Result: []byte("{}")}, []meter.Definition{{Source: b.Calls[0].Source}}
	writer := openAt(t, server.URL("tokpare_writer", "tokpare"))
	must(writer.Write(t.Context(), b))
	NewRecorder(server.URL("tokpare_writer", "tokpare"), func(err error) { t.Error(err) }).Close()
	if _, err := writer.Prune(t.Context(), start.Add(meter.Week), false); !errors.Is(err, backend.ErrDenied) {
		t.Errorf("a writer pruned: %v", err)
	}
	reader := must(OpenReadOnly(t.Context(), server.URL("tokpare_reader", "tokpare")))
	defer reader.Close()
	sameLines(t, "a reader's view", contents(t, reader), contents(t, owner))
	for _, s := range []*Store{reader, writer} {
		if err := s.EachCapture(t.Context(), nil); !errors.Is(err, backend.ErrDenied) {
			t.Errorf("%s read a capture: %v", s.Path(), err)
		}
	}

	replica := func() hold.Vault {
		return newReplica(t, server.URL("tokpare_replica", "tokpare"), func(err error) { t.Error(err) })
	}
	handle, other := must(replica().Put(t.Context(), "ann", heldEntry("x"))), replica()
	eventually(t, "a replica shared a handle", func() bool { return answers(t, other, "ann", handle) })
	check(t, openAt(t, server.URL("tokpare_replica", "tokpare")).db.Write(t.Context(), sweepHandles))
}

func newReplica(t *testing.T, address string, warn func(error)) hold.Vault {
	handles := NewHandles(address, hold.NewMemory(1<<20), warn)
	t.Cleanup(handles.Close)
	return hold.Vault{Cache: handles, Key: must(handles.Key(t.Context()))}
}

func heldEntry(text string) hold.Entry {
	return hold.Entry{Tool: "list", Texts: [][]byte{[]byte(text)}}
}

func answers(t *testing.T, v hold.Vault, owner, handle string) bool {
	entry, err := v.Get(t.Context(), owner, handle)
	return err == nil && entry.Tool == "list"
}

func testHandles(t *testing.T, server *testenv.Postgres) {
	address := server.NewDatabase()
	a, b := newReplica(t, address, func(error) {}), newReplica(t, address, func(error) {})
	handle := must(a.Put(t.Context(), "ann", heldEntry("bytes\x00\xff")))
	eventually(t, "another replica answered", func() bool { return answers(t, b, "ann", handle) })
	if answers(t, b, "bo", handle) {
		t.Error("a handle was answered for a stranger")
	}

	server.Crash()
	late := must(a.Put(t.Context(), "ann", heldEntry("in an outage")))
	if _, err := b.Get(t.Context(), "ann", late); !errors.Is(err, errUnreachable) || !answers(t, a, "ann", late) {
		t.Errorf("in an outage only its own replica should answer; the other said %v", err)
	}
	server.Start()
	eventually(t, "it was shared after the outage", func() bool { return answers(t, b, "ann", late) })

	server.SQL(address, fmt.Sprintf("UPDATE handles SET expires = expires - %d WHERE handle = '%s'", handleLifetime.Microseconds(), handle))
	if _, err := b.Get(t.Context(), "ann", handle); !errors.Is(err, hold.ErrUnknown) {
		t.Errorf("an expired handle gave %v", err)
	}
	must(openAt(t, address).Prune(t.Context(), start, false))
	if left := server.SQL(address, "SELECT handle FROM handles"); left != late {
		t.Errorf("a sweep left %q, want %q", left, late)
	}
}

// testOutage has a process start and end while the server is down.
func testOutage(t *testing.T, server *testenv.Postgres) {
	address := server.NewDatabase()
	server.Crash()
	var warnings []string
	r := NewRecorder(address, func(err error) { warnings = append(warnings, err.Error()) })
	c := sampleCall("a")
	c.Capture = &meter.Capture{Result: []byte(`"payload"`)}
	r.RecordCall(c)
	r.Close()
	if said := strings.Join(warnings, "\n"); len(warnings) != 2 || !strings.Contains(said, "next writer: 1") || strings.Contains(said, testenv.PostgresPassword) {
		t.Errorf("warnings: %q", warnings)
	}
	server.Start()
	for range 2 {
		NewRecorder(address, func(err error) { t.Error(err) }).Close()
	}
	if s := openAt(t, address); len(allCalls(t, s)) != 1 || len(captured(t, s)) != 0 {
		t.Errorf("calls: %+v", allCalls(t, s))
	}
}

var fleetCalls = flag.Int("calls", 128_000, "how many calls the fleet records through a restart")

// teamCall returns the nth of a team's calls: 30 users, 40 tools, and sessions of 50 calls.
func teamCall(n int) meter.Call {
	session := n / 50
	c := sampleCall(fmt.Sprint("tool", session%5*8+n%8))
	c.Server, c.Labels.User, c.Session = fmt.Sprint("server", session%5), fmt.Sprint("user", session/5%30), fmt.Sprint(session)
	for i := range 16 {
		c.Fields = append(c.Fields, cost.Field{Path: "items.field" + string(rune('a'+i)), Tokens: 10})
	}
	return c
}

func TestPeerFleetRecordsThroughARestart(t *testing.T) {
	const writers = 32
	server := testenv.StartPostgres(t)
	isolateHome(t)
	address, each, began := server.NewDatabase(), *fleetCalls/writers, time.Now()
	s := openAt(t, address)
	var fleet sync.WaitGroup
	var interrupted sync.Map
	for w := range writers {
		fleet.Go(func() {
			r := NewRecorder(address, func(error) { interrupted.Store(w, true) })
			defer r.Close()
			for i := range each {
				c := teamCall(w*each + i)
				c.Latency = time.Duration(w*each+i+1) * time.Microsecond // tells every call from the others
				r.RecordCall(c)
			}
			for waiting := true; waiting && t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
				r.mu.Lock()
				waiting = r.bytes > 0
				r.mu.Unlock()
			}
		})
	}
	eventually(t, "some calls were in", func() bool {
		return must(records[int](t.Context(), s, `SELECT CAST(coalesce(sum(calls), 0) AS TEXT) FROM call_sums`))[0] > *fleetCalls/5
	})
	server.Crash()
	server.Start()
	fleet.Wait()
	n := each * writers
	t.Logf("%d calls in %.1f s", n, time.Since(began).Seconds())

	got := server.SQL(address, `SELECT count(*), count(DISTINCT latency), max(latency), (SELECT sum(calls) FROM call_sums),
		(SELECT sum(tokens) / 160 FROM field_costs)::bigint FROM calls`)
	if want := fmt.Sprintf("%[1]d|%[1]d|%[1]d|%[1]d|%[1]d", n); got != want {
		t.Errorf("rows, distinct calls, last call, summed calls and calls' fields are %s, want %s", got, want)
	}
	noticed := false
	interrupted.Range(func(_, _ any) bool { noticed = true; return false })
	if !noticed {
		t.Error("no writer noticed the restart")
	}
}
