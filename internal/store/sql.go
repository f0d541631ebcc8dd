package store

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// Times are Unix microseconds.
const (
	hour    = int64(time.Hour / time.Microsecond)
	day     = 24 * hour
	undated = -62135596800 * int64(time.Second/time.Microsecond) // the zero Time, which starts a day
	// forever is later than any time, and starts an hour.
	forever = math.MaxInt64 / hour * hour
)

func floorHour(t int64) int64 { return t - (t%hour+hour)%hour }
func ceilHour(t int64) int64  { return floorHour(t + hour - 1) }

// A span is the times from one, up to but without another.
type span struct{ from, to int64 }

func spanOf(f *meter.Filter) span {
	s := span{max(f.Since.UnixMicro(), undated+hour), forever}
	if !f.Until.IsZero() {
		s.to = f.Until.UnixMicro()
	}
	return s
}

// within is the condition that goes with [span.args].
func within(column string) string { return column + " >= $1 AND " + column + " < $2" }

func (s span) args() []any { return []any{s.from, s.to} }

// split returns the whole hours in a span, and what is left before and after them.
func (s span) split() (hours, before, after span) {
	if hours = (span{ceilHour(s.from), floorHour(s.to)}); hours.from >= hours.to {
		return span{}, s, span{}
	}
	return hours, span{s.from, hours.from}, span{hours.to, s.to}
}

// A row reads a backend's columns as Go's types.
type row struct{ backend.Row }

func (r row) int() int         { return int(r.Int()) }
func (r row) bool() bool       { return r.Int() != 0 }
func (r row) text() string     { return string(r.Bytes()) }
func (r row) time() time.Time  { return time.UnixMicro(r.Int()) }
func (r row) size() meter.Size { return meter.Size{Bytes: r.int(), Tokens: r.int()} }

func (r row) labels() meter.Labels {
	return meter.Labels{User: r.text(), Host: r.text(), Environment: r.text()}
}

// visiting adapts a reader of rows that cannot fail.
func visiting(visit func(row)) func(backend.Row) error {
	return func(r backend.Row) error {
		visit(row{r})
		return nil
	}
}

const labelColumns = "user_name, host, environment"

// labelsMatch is the condition that goes with [labelArgs] as the first parameters.
const labelsMatch = `$1 IN ('', user_name) AND $2 IN ('', host) AND $3 IN ('', environment)`

func labelArgs(l meter.Labels, more ...any) []any {
	return append([]any{l.User, l.Host, l.Environment}, more...)
}

// forEach fills a pattern with each of a list of columns, which is %[1]s in it.
func forEach(columns, pattern string) string {
	var parts []string
	for column := range strings.SplitSeq(columns, ",") {
		parts = append(parts, fmt.Sprintf(pattern, strings.TrimSpace(column)))
	}
	return strings.Join(parts, ", ")
}

// summed is a list of sums. PostgreSQL's own would be of the type numeric.
func summed(columns string) string { return forEach(columns, "CAST(sum(%[1]s) AS BIGINT)") }

// These give an upsert's assignments, which replace a table's columns, add to them,
// or keep the greater or the lesser value.
func replacing(columns string) string { return forEach(columns, "%[1]s = excluded.%[1]s") }
func adding(table, columns string) string {
	return forEach(columns, "%[1]s = "+table+".%[1]s + excluded.%[1]s")
}
func raising(table, columns string) string  { return preferring(">", table, columns) }
func lowering(table, columns string) string { return preferring("<", table, columns) }

func preferring(operator, table, columns string) string {
	old := table + ".%[1]s"
	return forEach(columns, "%[1]s = CASE WHEN excluded.%[1]s "+operator+" "+old+" THEN excluded.%[1]s ELSE "+old+" END")
}

// inLockOrder orders rows by their leading keys. Writers that lock the rows of a
// table in one order cannot deadlock over them.
func inLockOrder(keys int) func(a, b []any) int {
	return func(a, b []any) (order int) {
		for i := 0; i < keys && order == 0; i++ {
			if text, ok := a[i].(string); ok {
				order = cmp.Compare(text, b[i].(string))
			} else {
				order = cmp.Compare(a[i].(int64), b[i].(int64))
			}
		}
		return order
	}
}

// storable returns a text as PostgreSQL takes it: valid UTF-8 without NUL.
// Otherwise one odd name would keep its whole batch out.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// maxNameBytes lets five names fit in an entry of one of PostgreSQL's indexes.
const maxNameBytes = 400

// storableName also cuts a text that a peer may have made as long as it liked.
func storableName(text string) string {
	if text = storable(text); len(text) > maxNameBytes {
		return strings.ToValidUTF8(text[:maxNameBytes], "")
	}
	return text
}

func storableLabels(l meter.Labels) meter.Labels {
	return meter.Labels{User: storableName(l.User), Host: storableName(l.Host), Environment: storableName(l.Environment)}
}

// storableID keeps apart the IDs that it cannot keep as they are.
func storableID(id string) string {
	if id == "" {
		return meter.NewID()
	} else if id != storableName(id) {
		return meter.IDOf(id)
	}
	return id
}
