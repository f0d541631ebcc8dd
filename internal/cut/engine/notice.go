package engine

import (
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/pager"
	"github.com/tokpare/tokpare/internal/cut/policy"
)

// NoticeKey is the member of structured data that says what was left out of it.
const NoticeKey = "_omitted"

// bracket sets a notice apart from the data.
func (s *shaper) bracket(notice string) []byte {
	if s.InShell {
		return []byte("[" + notice + "]\n")
	}
	return []byte("[" + notice + "]")
}

// offers are what the first page of a capped result tells of the rest.
type offers struct {
	lists, query, fields string
}

// offers words as much as a seventh of the cap has room for. The data is nil for lines.
func (s *shaper) offers(data *pager.Data) *offers {
	const roomy, most = 150, 160
	if s.rule.MaxTokens == 0 || s.Page != nil && !s.Page.IsAnswer {
		return nil
	}
	o, room := new(offers), min(s.rule.MaxTokens/7, most)
	if s.rule.MaxTokens >= roomy {
		o.query = "all of it"
		if data == nil && len(finder.Documents(s.originals())) == 0 {
			o.query = "its array of lines"
		} else if data == nil {
			o.query = "it as JSON"
		}
	}
	if data != nil {
		o.lists = s.listWithin(room/2, data.Lists())
		o.fields = s.listWithin(room-s.Counter.Count([]byte(o.lists)), s.paths())
	}
	return o
}

// paths returns those of the largest document, before any were left out.
func (s *shaper) paths() []string {
	var largest part
	for _, p := range s.parts {
		if p.span != nil && len(p.Text) > len(largest.Text) {
			largest = p
		}
	}
	paths := policy.Paths(largest.span.Value)
	if largest.span.StandIns {
		for i, path := range paths {
			paths[i] = string(finder.Plain([]byte(path)))
		}
	}
	return paths
}

// listWithin joins as many items as fit some tokens.
func (s *shaper) listWithin(tokens int, items []string) string {
	const longest = 200
	n := 0
	for ; n < len(items) && len(items[n]) <= longest; n++ {
		if tokens -= s.Counter.Count([]byte(", " + items[n])); tokens < 0 {
			break
		}
	}
	if n > 0 && n < len(items) {
		return strings.Join(items[:n], ", ") + ", …"
	}
	return strings.Join(items[:n], ", ")
}

// notice words what a page lacks, with the very call that gets the rest.
func (s *shaper) notice(page pager.Page, o *offers) string {
	if o == nil {
		o = new(offers)
	}
	var said []string
	if page.Summary != "" && o.lists != "" {
		said = append(said, page.Summary+" ("+o.lists+")")
	} else if page.Summary != "" {
		said = append(said, page.Summary)
	}
	omitted := s.fieldsOmitted(page)
	if omitted > 0 {
		said = append(said, words.Count(omitted, "field")+" omitted")
	}
	if (page.Next != nil || omitted > 0) && s.held() != "" {
		said = append(said, s.recall(page, omitted > 0, o.query))
		if o.fields != "" {
			said = append(said, "fields: "+o.fields)
		}
	}
	return strings.Join(said, "; ")
}

func (s *shaper) recall(page pager.Page, otherFields bool, query string) string {
	at := pager.Cursor{Offset: page.Offset}
	if page.Next != nil {
		at = *page.Next
	}
	call, argument := fmt.Sprintf(`call %s {"handle":"%s%s"`, PagingTool, s.held(), at.Suffix()), `"%s"`
	offset, all, end := fmt.Sprintf(`,"offset":%d`, at.Offset), `,"fields":["*"]`, "}"
	if s.InShell {
		call, argument = "run `tokpare more "+s.held()+at.Suffix(), "--%s"
		offset, all, end = fmt.Sprintf(" --offset %d", at.Offset), " --fields '*'", "`"
	}
	if page.Next == nil {
		if at.Offset > 0 {
			call += offset
		}
		return call + all + end + " for all fields, or name some"
	}
	call += offset + end + " for more"
	if otherFields && len(s.Fields) == 0 && (s.rule.MaxTokens == 0 || query != "") {
		call += fmt.Sprintf(", with "+argument+" to choose others", FieldsArgument)
	}
	if query != "" {
		call += fmt.Sprintf(", or with "+argument+" to query %s", "jq", query)
	}
	return call
}

// fieldsOmitted counts those that the page's own records lack.
func (s *shaper) fieldsOmitted(page pager.Page) int {
	omitted := s.fields
	for _, p := range s.parts {
		for i, n := range p.fieldsByRecord {
			if i < page.Offset || i >= page.Offset+max(page.Kept, 1) {
				omitted -= int(n)
			}
		}
	}
	return omitted
}

// held returns the handle of the sources, and holds them on first use.
func (s *shaper) held() string {
	if s.handle == nil {
		s.handle = new("")
		if s.Hold != nil {
			rule := policy.Rule{Policy: s.rule.Policy, MaxTokens: s.rule.MaxTokens, Verbatim: s.rule.Verbatim}
			*s.handle = s.Hold(s.originals(), rule)
		}
	}
	return *s.handle
}

// unmatchedNotice tells an agent that it named fields that are not there.
func (s *shaper) unmatchedNotice() string {
	room := 200
	if s.rule.MaxTokens > 0 {
		room = min(room, s.rule.MaxTokens/10)
	}
	if s.misnamed == "" {
		s.misnamed = fmt.Sprintf("no field %s; the fields include %s", s.listWithin(room/2, s.unmatched), s.listWithin(room, s.paths()))
	}
	return s.misnamed
}
