package densecodec_test

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// lookalikes are strings that resemble each mark of the notation.
var lookalikes = []string{
	"~", "*user", "`${id}`", "${id}", "$", "item(1)", "a (b)", "a (b", "(a) b", "3 rows: a", "3 rows", "type t(a)", "id:1",
	"url://x", "//x", "12:30", "12:", "# dense JSON", "]", "}", "a.b", "0366d6", "1e-5", "-", "",
}

// maker makes records as an API does, and spoils a few.
type maker struct {
	*testgen.Generator
	made []string
}

// repetitive returns a document with the regularities that the encoder looks for, and exceptions to each.
func repetitive(seed uint64) []byte {
	m := maker{Generator: testgen.New(seed)}
	record := m.records(2)
	return fmt.Appendf(nil, testgen.Pick(m.Generator, `%s%.0s`, `{"items":%s,"last":%s}`), m.collection(record, 2+m.IntN(24)), record())
}

func (m *maker) collection(record func() string, count int) string {
	children, keyed := make([]string, count), m.IntN(4) == 0
	for i := range children {
		if children[i] = record(); keyed {
			children[i] = quote(fmt.Sprint(m.text(), "k", i)) + ":" + children[i]
		}
	}
	if keyed {
		return "{" + strings.Join(children, ",") + "}"
	}
	return "[" + strings.Join(children, ",") + "]"
}

func (m *maker) records(depth int) func() string {
	keys, columns := make([]string, 1+m.IntN(6)), []func(id string) string{quote}
	for i := range keys {
		keys[i] = quote(fmt.Sprint(testgen.Pick(m.Generator, "key", "key", "a_longer_key", m.text()), "_", i))
		columns = append(columns, m.column(depth))
	}
	keys, spoilOneIn := append([]string{`"id"`}, keys...), testgen.Pick(m.Generator, 20, 100, 1000)
	return func() string {
		var members []string
		id := fmt.Sprint(testgen.Pick(m.Generator, "", "u", "u", m.text()), m.IntN(1000))
		for i, key := range keys {
			switch m.IntN(spoilOneIn) {
			case 0:
			case 1:
				members = append(members, key+":"+testgen.Pick(m.Generator, "null", "{}", "1.0", quote(m.text())))
			case 2:
				members = append([]string{key + ":" + columns[i](id)}, members...)
			case 3:
				members = append(members, key+":"+testgen.Pick(m.Generator, append(m.made, "[]")...))
			default:
				members = append(members, key+":"+columns[i](id))
			}
		}
		record := "{" + strings.Join(members, ",") + "}"
		if len(record) < 500 {
			m.made = append(m.made, record)
		}
		return record
	}
}

func (m *maker) column(depth int) func(id string) string {
	switch kind := m.IntN(5 + 4*min(depth, 1)); kind {
	case 0:
		constant := testgen.Pick(m.Generator, quote(m.text()), `[{"a":1,"b":2},{"a":3,"b":4}]`, `{"a":{}}`, "1.50")
		return func(string) string { return constant }
	case 1:
		before, after := testgen.Pick(m.Generator, "/", "/", m.text()), testgen.Pick(m.Generator, "", "{/x}", m.text())
		return func(id string) string { return quote("https://example.com/things" + before + id + after) }
	case 2:
		return func(string) string {
			return quote(strings.Repeat("a long text ", 7) + testgen.Pick(m.Generator, "a", "b", "c,"))
		}
	case 3, 4:
		return func(string) string { return quote(m.text()) }
	case 5, 6:
		record := m.records(depth - 1)
		return func(string) string { return record() }
	case 7:
		record := m.records(depth - 1)
		pool := []string{record(), record(), record()}
		return func(string) string { return testgen.Pick(m.Generator, pool...) }
	}
	record := m.records(0)
	return func(string) string { return m.collection(record, testgen.Pick(m.Generator, 0, 1, 2, 3, 13)) }
}

func (m *maker) text() string {
	return testgen.Pick(m.Generator, m.Text(), testgen.Pick(m.Generator, lookalikes...))
}

func quote(text string) string { return string(tape.AppendQuoted(nil, []byte(text))) }

// repeat returns an array of count elements, each the format applied to its index.
func repeat(count int, format string) []byte {
	json := []byte{'['}
	for i := range count {
		json = append(fmt.Appendf(json, format, i), ',')
	}
	return append(bytes.TrimSuffix(json, []byte(",")), ']')
}

// deep returns an array of chains, each of records nested to a depth.
func deep(depth, chains int) []byte {
	var chain strings.Builder
	for level := range depth {
		fmt.Fprintf(&chain, `{"level":%d,"name":"link %%[1]d-%[1]d","kind":"link","next":`, level)
	}
	return repeat(chains, chain.String()+"null"+strings.Repeat("}", depth))
}

// wide returns a few records with many keys, some of them shared and some templates.
func wide(keys int) []byte {
	var record strings.Builder
	for i := range keys / 3 {
		fmt.Fprintf(&record, `,"n%d":%%[1]d%[1]d,"c%[1]d":true,"u%[1]d":"https://example.com/%%[1]d/%[1]d"`, i)
	}
	return bytes.ReplaceAll(repeat(8, `{"id":%[1]d`+record.String()+"}"), []byte(":0"), []byte(":9"))
}

// irregular returns records of which no two have the same keys.
func irregular(count int) []byte {
	return repeat(count, `{"id":%[1]d,"name":"x","kind":1,"key%[1]d":true}`)
}
