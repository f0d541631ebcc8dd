package query

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	Isolate()
	os.Exit(m.Run())
}

func TestRun(t *testing.T) {
	for _, c := range []struct {
		texts            []string
		expression, want string
	}{
		{[]string{`{"b":1.50,"a":[2]}`}, `., {a, b}`, `[{"b":1.50,"a":[2]},{"b":1.50,"a":[2]}]`},
		{[]string{`[18446744073709551617,1]`}, `add`, `18446744073709551618`},
		{[]string{`{"a":1}`, `[2]`}, `.`, `[{"a":1},[2]]`},
		{[]string{"one\r\ntwo", "three\n"}, `.[1:][]`, "two\nthree"},
		{[]string{`{"a":NaN,"k":1,"k":2}`}, `[(.a | isnan), .k]`, `[true,2]`},
		{[]string{`[1]`}, `empty`, `[]`},
	} {
		var texts [][]byte
		for _, text := range c.texts {
			texts = append(texts, []byte(text))
		}
		if got, err := Run(t.Context(), c.expression, texts); err != nil || string(got) != c.want {
			t.Errorf("%s gave %s, %v; want %s", c.expression, got, err, c.want)
		}
	}
}

func TestRunawayExpressionsAreStoppedInThisProcessToo(t *testing.T) {
	for expression, c := range map[string]struct {
		limits
		want error
	}{
		`until(false; .)`:                   {limits{20 * time.Millisecond, 1 << 30, 1 << 20}, errTime},
		`[range(1e9)]`:                      {limits{time.Minute, 16 << 20, 1 << 20}, errMemory},
		`def f: [f]; f`:                     {limits{time.Minute, 16 << 20, 1 << 20}, errMemory},
		`repeat("a line")`:                  {limits{time.Minute, 1 << 30, 1 << 10}, errOutput},
		`reduce range(2000) as $i (1; [.])`: {limits{time.Minute, 1 << 30, 1 << 20}, errOutput},
	} {
		if _, err := evaluate(t.Context(), job{expression, [][]byte{[]byte("[]")}}, c.limits); !errors.Is(err, c.want) {
			t.Errorf("%s gave %v", expression, err)
		}
	}
}
