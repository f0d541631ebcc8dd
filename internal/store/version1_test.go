package store

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/store/backend"
	"github.com/tokpare/tokpare/internal/store/sqlite"
)

// testdata/v1.db never changes: every later release must open it whole. It was
// written by tokpare proxy --capture, first with no policy and then with package
// policy's testdata/v1.yaml, and by tokpare bench retrieval on a scripted model.
// Package cli's version1.txtar checks the reports on it.
func TestVersion1StoreOpensWhole(t *testing.T) {
	path := copyOfVersion1(t)
	reader := must(OpenReadOnly(t.Context(), path))
	checkVersion1(t, reader)
	asItWas := contents(t, reader)
	check(t, reader.Close())
	if !bytes.Equal(must(os.ReadFile(path)), must(os.ReadFile("testdata/v1.db"))) {
		t.Error("reading changed the file")
	}

	s := openAt(t, path)
	checkVersion1(t, s)
	sameLines(t, "upgraded", contents(t, s), asItWas)
	countSources := func() int { return must(records[int](t.Context(), s, `SELECT count(*) FROM sources`))[0] }
	again, sources := allCalls(t, s)[0], countSources()
	again.ID = ""
	if mustRecord(t, s, again); countSources() != sources || len(allCalls(t, s)) != 10 {
		t.Errorf("a later call of a known source made %d sources of %d", countSources(), sources)
	}
}

func checkVersion1(t *testing.T, s *Store) {
	t.Helper()
	var calls []string
	for _, c := range allCalls(t, s) {
		calls = append(calls, strings.TrimSpace(fmt.Sprintln(c.Tool, c.Before, c.After, c.Page, c.MediaBlocks, len(c.Formats), c.Error)))
	}
	if want := []string{
		"list_orders {{2086 657} {1250 376}} {{2086 657} {1250 376}} false 0 7",
		"search {{1852 650} {0 0}} {{1852 650} {0 0}} false 0 7",
		"photo {{7 3} {0 0}} {{7 3} {0 0}} false 1 0",
		"refund {{14 4} {0 0}} {{14 4} {0 0}} false 0 0 tool_error",
		"list_orders {{2086 657} {1250 376}} {{626 253} {0 0}} false 0 7",
		"search {{1852 650} {0 0}} {{440 134} {0 0}} false 0 7",
		"search {{0 0} {0 0}} {{442 134} {0 0}} true 0 0",
		"photo {{7 3} {0 0}} {{7 3} {0 0}} false 1 0",
		"refund {{14 4} {0 0}} {{14 4} {0 0}} false 0 0 tool_error",
	}; !slices.Equal(calls, want) {
		t.Errorf("calls:\n%q", calls)
	}
	if results := captured(t, s); len(results) != 8 || !strings.Contains(string(results[3].Capture.Result), "No such order.") {
		t.Errorf("captures: %+v", results)
	}
	if definitions, err := s.Definitions(t.Context()); err != nil || len(definitions) != 7 {
		t.Errorf("definitions: %+v, %v", definitions, err)
	}
	trials, err := s.Trials(t.Context())
	if err != nil || len(trials) != 8 {
		t.Fatalf("%d trials, %v", len(trials), err)
	}
	for _, trial := range trials {
		calls, err := s.TrialCalls(t.Context(), trial.ID)
		if err != nil || len(calls) != 1 || !strings.Contains(calls[0].Request.Messages[0].Text, "Question:") || calls[0].Reply.Text != "Marketing" {
			t.Errorf("trial %s has the calls %+v, %v", trial.ID, calls, err)
		}
	}
}

const upgradeVariable = "TOKPARE_TEST_UPGRADE"

// The child stops when all of the upgrade is done but its commit. With more calls
// than SQLite's cache holds, much of that has reached the disk by then.
func TestUpgradeSurvivesAKill(t *testing.T) {
	if path := os.Getenv(upgradeVariable); path != "" {
		_, err := sqlite.Open(t.Context(), path, sqlite.Patience, func(tx backend.Tx) error {
			fmt.Println(deriveFromVersion1(tx))
			_, err := io.ReadAll(os.Stdin) // which ends only if the parent dies
			return cmp.Or(err, io.EOF)
		})
		t.Fatal(err)
	}
	path := copyOfVersion1(t)
	execSQL(t, path, `CREATE TEMP TABLE more AS SELECT * FROM calls;
		UPDATE more SET id = NULL;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 1500) INSERT INTO calls SELECT more.* FROM more, n`)
	read := func() []string {
		s := must(OpenReadOnly(t.Context(), path))
		defer s.Close()
		if !s.version1 {
			t.Error("the store is no longer of version 1")
		}
		return contents(t, s)
	}
	want := read()

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	child.Env = append(os.Environ(), upgradeVariable+"="+path)
	defer must(child.StdinPipe()).Close()
	said := bufio.NewReader(must(child.StdoutPipe()))
	check(t, child.Start())
	if line, _ := said.ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the upgrade said %q", line)
	}
	check(t, child.Process.Kill())
	_ = child.Wait()
	if size := must(os.Stat(path + "-wal")).Size(); size < 100<<10 {
		t.Errorf("the kill came after only %d bytes were written", size)
	}

	sameLines(t, "after the kill", read(), want)
	sameLines(t, "after another upgrade", contents(t, openAt(t, path)), want)
}
