package schema

import (
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
)

// A pattern matches in linear time where Go's engine can read it. Look-around,
// which Zod uses for e-mail addresses, needs the backtracking engine.
type pattern struct {
	source  string
	matches func(text string) bool
}

func compilePattern(source string) (*pattern, error) {
	if linear, err := regexp.Compile(source); err == nil {
		return &pattern{source, linear.MatchString}, nil
	}
	backtracking, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	backtracking.MatchTimeout = time.Second
	return &pattern{source, func(text string) bool {
		matched, err := backtracking.MatchString(text)
		return matched && err == nil
	}}, nil
}

const (
	// The calendar: 28 days always, 30 and 31 by month, and leap years.
	datePattern = `(?:\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)` +
		`|(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)`
	timePattern   = `(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?`
	offsetPattern = `(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)`
	octetPattern  = `(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	hostPattern   = `(?:[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*\.)+[A-Za-z]{2,}`
)

// A Format is a value of the keyword "format" that is checked. Others are
// taken as annotations, as JSON Schema allows.
type Format struct {
	Name    string
	Example string
	Pattern string // matches the usual spellings, all of them valid; may be empty

	valid func(text string) bool
}

var formats = sync.OnceValue(func() map[string]*Format {
	byName := map[string]*Format{}
	add := func(name, example, usual, accepted string) {
		compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + accepted + ")$") })
		byName[name] = &Format{name, example, "^" + usual + "$", func(text string) bool { return compiled().MatchString(text) }}
	}
	const uuid = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`
	const ipv4 = `(?:` + octetPattern + `\.){3}` + octetPattern
	const anyTime = `(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?` // with leap seconds
	add("date", "2025-03-14", datePattern, datePattern)
	// The offset is optional because Pydantic's times have none unless asked.
	add("time", "09:30:00", timePattern+offsetPattern+"?", "(?i)"+anyTime+offsetPattern+"?")
	add("date-time", "2025-03-14T09:30:00Z",
		datePattern+"T"+timePattern+offsetPattern, "(?i)"+datePattern+"[T ]"+anyTime+offsetPattern+"?")
	add("duration", "PT1H30M", `P(?:\d+D|(?:\d+D)?T(?:\d+H(?:\d+M(?:\d+S)?)?|\d+M(?:\d+S)?|\d+S))`,
		`-?P(?:(?:\d+[YMWD])+|(?:\d+[YMWD])*T(?:\d+(?:\.\d+)?[HMS])+)`)
	add("uuid", "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c", uuid, uuid)
	add("ipv4", "192.0.2.17", ipv4, ipv4)
	add("email", "ada@example.com", `[A-Za-z0-9_+-]+(?:\.[A-Za-z0-9_+-]+)*@`+hostPattern, `(?:[^@\s]+|".*")@[^@\s]+`)
	add("uri", "https://example.com/docs",
		`https?://`+hostPattern+`(?::\d{1,4})?(?:/(?:[A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*(?:#[\w.~/-]*)?)?`,
		`[A-Za-z][A-Za-z0-9+.-]*:\S*`)
	byName["ipv6"] = &Format{Name: "ipv6", Example: "2001:db8::17", valid: func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Is6()
	}}
	return byName
})

// alternatives joins words as in "a, b or c", and leaves out the end of a long list.
func alternatives(words []string) string {
	const most = 12
	if len(words) > most {
		return strings.Join(words[:most], ", ") + " or another that is allowed"
	}
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
