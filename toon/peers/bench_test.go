package peers

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/bytedance/sonic"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/toon"
)

type employees struct {
	Employees []struct {
		ID         int     `json:"id"`
		Name       string  `json:"name"`
		Email      string  `json:"email"`
		Department string  `json:"department"`
		Salary     int     `json:"salary"`
		Rating     float64 `json:"rating"`
		Active     bool    `json:"active"`
	} `json:"employees"`
}

type orders struct {
	Orders []struct {
		ID       string `json:"id"`
		Customer struct {
			ID    int    `json:"id"`
			Name  string `json:"name"`
			Email string `json:"email"`
		} `json:"customer"`
		Items []struct {
			SKU      string  `json:"sku"`
			Name     string  `json:"name"`
			Quantity int     `json:"quantity"`
			Price    float64 `json:"price"`
		} `json:"items"`
		Total  float64 `json:"total"`
		Status string  `json:"status"`
		Placed string  `json:"placed"`
	} `json:"orders"`
}

type issue struct {
	URL       string  `json:"url"`
	HTMLURL   string  `json:"html_url"`
	ID        int64   `json:"id"`
	Number    int     `json:"number"`
	Title     string  `json:"title"`
	User      account `json:"user"`
	State     string  `json:"state"`
	Locked    bool    `json:"locked"`
	Comments  int     `json:"comments"`
	CreatedAt string  `json:"created_at"`
	ClosedAt  *string `json:"closed_at"`
	Body      string  `json:"body"`
	Labels    []struct {
		Name  string `json:"name"`
		Color string `json:"color"`
	} `json:"labels"`
	Assignees []account `json:"assignees,omitempty"`
}

type account struct {
	Login     string `json:"login"`
	ID        int64  `json:"id"`
	AvatarURL string `json:"avatar_url"`
	URL       string `json:"url"`
	Type      string `json:"type"`
	SiteAdmin bool   `json:"site_admin"`
}

// goValues runs a benchmark on a pointer to each kind of Go value, with its JSON.
func goValues(b *testing.B, run func(b *testing.B, v any, document []byte)) {
	with := func(name string, v any, source func(*testing.B) []byte) {
		b.Run(name, func(b *testing.B) {
			must(b, json.Unmarshal(source(b), v))
			document, err := json.Marshal(v)
			must(b, err)
			run(b, v, document)
		})
	}
	issues := func(b *testing.B) []byte { return testenv.ReadShared(b, "data", "payloads", "gh-issues.json") }
	with("flat", new(employees), func(*testing.B) []byte { return testgen.Flat(6000) })
	with("nested", new(orders), func(*testing.B) []byte { return testgen.Nested(2000) })
	with("real", new([]issue), issues)
	with("real-untyped", new(any), issues)
}

func BenchmarkRatioMarshal(b *testing.B) {
	goValues(b, func(b *testing.B, v any, document []byte) {
		with := func(marshal func(any) ([]byte, error)) func() {
			return func() {
				_, err := marshal(v)
				must(b, err)
			}
		}
		ours := func(v any) ([]byte, error) { return toon.Marshal(v) }
		testgen.Ratio(b, len(document), with(ours),
			testgen.Peer{Name: "encoding/json", Run: with(json.Marshal)}, testgen.Peer{Name: "sonic", Run: with(sonic.Marshal)})
	})
}

func BenchmarkRatioUnmarshal(b *testing.B) {
	goValues(b, func(b *testing.B, v any, document []byte) {
		with := func(unmarshal func([]byte, any) error, input []byte) func() {
			return func() { must(b, unmarshal(input, reflect.New(reflect.TypeOf(v).Elem()).Interface())) }
		}
		ours := func(text []byte, v any) error { return toon.Unmarshal(text, v) }
		var text bytes.Buffer
		must(b, toon.FromJSON(&text, bytes.NewReader(document)))
		testgen.Ratio(b, len(document), with(ours, text.Bytes()),
			testgen.Peer{Name: "encoding/json", Run: with(json.Unmarshal, document)},
			testgen.Peer{Name: "sonic", Run: with(sonic.Unmarshal, document)})
	})
}

func must(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}
