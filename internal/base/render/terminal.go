package render

import (
	"io"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/words"
)

// Terminal draws pages as text. The zero value suits a pipe or a file.
type Terminal struct {
	Width int  // in columns; 0 means 80
	Color bool // use ANSI colours
}

const (
	defaultWidth = 80
	minWidth     = 20
	textWidth    = 100 // longer lines are hard to read, however wide the terminal
)

// Draw writes a page.
func (t Terminal) Draw(w io.Writer, page *Page) error {
	s := t.screen()
	if page.Title != "" {
		s.paragraph(page.Title, style{bold: true})
	}
	if page.Subtitle != "" {
		s.paragraph(page.Subtitle, faint)
	}
	for _, block := range page.Blocks {
		block.terminal(s)
	}
	_, err := io.WriteString(w, s.out.String())
	return err
}

// Progress is the state of some long work.
type Progress struct {
	Label       string
	Done, Total int64  // in any unit; with no Total there is no bar
	Detail      string // such as "12 of 40 trials" or "1.2 GB"
}

// Progress returns one line that fits the terminal, with no line end.
func (t Terminal) Progress(p Progress, elapsed time.Duration) string {
	const barWidth = 20
	parts := []string{p.Label}
	clock := elapsed.Round(time.Second).String()
	if p.Total > 0 {
		share := min(max(float64(p.Done)/float64(p.Total), 0), 1)
		filled := int(share * barWidth)
		parts = append(parts, strings.Repeat("█", filled)+strings.Repeat("░", barWidth-filled), words.WholePercent(share))
		if share > 0.02 {
			clock = time.Duration(float64(elapsed)*(1-share)/share).Round(time.Second).String() + " left"
		}
	}
	if p.Detail != "" {
		parts = append(parts, p.Detail)
	}
	// The last column stays empty, since writing to it wraps on some terminals.
	return shorten(Printable(strings.Join(append(parts, clock), "  ")), t.screen().width-1)
}

// screen collects the lines of a page.
type screen struct {
	out   strings.Builder
	width int
	color bool
}

func (t Terminal) screen() *screen {
	if t.Width <= 0 {
		t.Width = defaultWidth
	}
	return &screen{width: max(t.Width, minWidth), color: t.Color}
}

func (s *screen) textWidth() int { return min(s.width, textWidth) }

type style struct {
	tone Tone
	bold bool
}

var faint = style{tone: Muted}

// paint uses only the terminal's own palette, which suits its background.
func (s *screen) paint(text string, st style) string {
	codes := [...]string{Good: ";32", Bad: ";31", Warning: ";33", Muted: ";2"}[st.tone]
	if st.bold {
		codes += ";1"
	}
	if !s.color || codes == "" || text == "" {
		return text
	}
	return "\x1b[" + codes[1:] + "m" + text + "\x1b[0m"
}

func (s *screen) line(text string) {
	s.out.WriteString(strings.TrimRight(text, " "))
	s.out.WriteByte('\n')
}

// gap parts a block from what stands above it.
func (s *screen) gap() {
	if s.out.Len() > 0 {
		s.line("")
	}
}

func (s *screen) paragraph(text string, st style) {
	for _, line := range wrap(Printable(text), s.textWidth()) {
		s.line(s.paint(line, st))
	}
}

func rule(columns int) string { return strings.Repeat("─", max(columns, 0)) }

func (h Heading) terminal(s *screen) {
	s.gap()
	text := shorten(Printable(h.Text), s.textWidth()-6)
	line := s.paint("━━ ", faint) + s.paint(text, style{bold: true}) + " "
	room := s.textWidth() - width(text) - 4
	detail := Printable(h.Detail)
	if detail != "" && width(detail)+4 <= room {
		s.line(line + s.paint(" "+detail+" "+strings.Repeat("━", room-width(detail)-2), faint))
		return
	}
	s.line(line + s.paint(strings.Repeat("━", room), faint))
	if detail != "" {
		s.paragraph(h.Detail, faint)
	}
}

// isVerdict reports whether a note is set apart from the page.
func (n Note) isVerdict() bool {
	return n.Label != "" || n.Tone != Plain && n.Tone != Muted
}

func (n Note) terminal(s *screen) {
	s.gap()
	if !n.isVerdict() {
		s.paragraph(n.Text, style{tone: n.Tone})
		return
	}
	label, text := "", Printable(n.Text)
	if n.Label != "" {
		label = Printable(n.Label) + ":"
		text = label + " " + text
	}
	for _, line := range wrap(text, s.textWidth()-2) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			line = s.paint(label, style{n.Tone, true}) + rest
		}
		label = ""
		s.line(s.paint("▌", style{tone: n.Tone}) + " " + line)
	}
}

func (facts Facts) terminal(s *screen) {
	if len(facts) == 0 {
		return
	}
	s.gap()
	labels := 0
	for _, fact := range facts {
		labels = min(max(labels, width(Printable(fact.Label))), s.width/2)
	}
	for _, fact := range facts {
		label := shorten(Printable(fact.Label), labels)
		for _, line := range wrap(Printable(fact.Value), s.textWidth()-labels-2) {
			s.line(s.paint(label, faint) + spaces(labels+2-width(label)) + s.paint(line, style{fact.Tone, true}))
			label = ""
		}
	}
}

// Code is never wrapped, so that it can be copied.
func (c Code) terminal(s *screen) {
	s.gap()
	for _, line := range printableLines(c.Text) {
		s.line("  " + line)
	}
}

func (BarChart) terminal(*screen)  {}
func (LineChart) terminal(*screen) {}
