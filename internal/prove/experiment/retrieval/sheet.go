package retrieval

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
)

// A Sheet is the questions of one request, all about one tool's result.
type Sheet []Question

// NewSheet draws up to n look-ups, counts, filters and maxima, which favour the
// used fields. It leaves out sums, which test arithmetic more than reading.
func NewSheet(root tape.Value, used []string, n int, r dataset.Rand) (sheet Sheet) {
	const drawsEach = 20 // most miss where records have few fields in common
	s := surveyOf(dataset.Dataset{Root: root})
	s.favour(used)
	for _, c := range s.collections {
		if root.Is(tape.Array) && len(c.records) > 0 && c.records[0] == root.First() {
			c.one, c.many = "record", "records"
		}
	}
	templates := []template{
		lookUp, lookUp, lookUp, lookUp, lookUp, lookUp, lookUp, listLength,
		countRecords, countMatching, countMatching, countMatchingAll, onlyMatch, onlyMatch, extreme, extreme,
	}
	for draws := 0; len(sheet) < n && draws < maxDraws+n*drawsEach; draws++ {
		q := s.draw(r, FieldRetrieval, templates)
		if q.Text != "" && !slices.ContainsFunc(sheet, func(other Question) bool { return other.Text == q.Text }) {
			sheet = append(sheet, q)
		}
	}
	return sheet
}

// Request shows a result as the agent would get it, with no word on its format,
// and then asks. The result comes first; if it recurs, a cache is asked to keep it.
func (s Sheet) Request(result string, recurs bool) llm.Request {
	var prompt strings.Builder
	prompt.WriteString("A tool returned this result:\n\n" + fenced("", result) + "\n\n" +
		"Answer each question from the result. Reply with one line for each: its number, a full stop, and the value alone. Give numbers in digits.\n\n")
	shared := prompt.Len()
	for i, q := range s {
		fmt.Fprintf(&prompt, "%d. %s\n", i+1, q.Text)
	}
	request := llm.Prompt(prompt.String())
	if recurs {
		request.Messages[0].Shared = shared
	}
	return request
}

// Key returns a reply that is all right.
func (s Sheet) Key() string {
	var key strings.Builder
	for i, q := range s {
		fmt.Fprintf(&key, "%d. %s\n", i+1, q.Answer)
	}
	return key.String()
}

// Grade returns the share of the questions that a reply answers rightly.
func (s Sheet) Grade(reply string) float64 {
	right := 0
	for i, answer := range s.answersIn(experiment.WithoutReasoning(reply)) {
		if answer = strings.Replace(answer, s[i].Text, "", 1); s[i].accepts(answer) {
			right++
		}
	}
	return float64(right) / float64(len(s))
}

// labelPattern finds what numbers an answer: "1.", "1)", "- **Q1:**", "Answer 1 -", "| 1 |".
var labelPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[-*#|(\[\s]*(?:(?:question|answer|q|a)\s*#?)?(\d+)\**(?:[.:)\]]+\**(?:\s|$)|[:)\]]|\s+[-–—=|]\s)(.*?)[|\s]*$`)
})

// answersIn returns an answer for each question, from numbered lines, JSON, or
// just as many lines as there are questions.
func (s Sheet) answersIn(reply string) []string {
	answers := make([]string, len(s))
	if s.readJSON(experiment.Unwrap(reply), answers) {
		return answers
	}
	var lines []string
	current, labelled := -1, false
	for line := range strings.Lines(reply) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "```") {
			if current >= 0 && strings.TrimSpace(strings.Replace(answers[current], s[current].Text, "", 1)) != "" {
				current = -1 // what follows is a closing remark
			}
			continue
		}
		lines = append(lines, line)
		if m := labelPattern().FindStringSubmatch(line); m != nil && s.indexOf(m[1]) >= 0 {
			current, labelled = s.indexOf(m[1]), true
			answers[current] = m[2]
		} else if current >= 0 {
			answers[current] += "\n" + line
		}
	}
	if labelled || len(lines) != len(s) {
		return answers
	}
	for i, line := range lines { // "1.open", or no number at all
		var found bool
		if answers[i], found = strings.CutPrefix(line, strconv.Itoa(i+1)+"."); !found {
			return lines
		}
	}
	return answers
}

// indexOf returns the position of the question with a number, or -1.
func (s Sheet) indexOf(number string) int {
	if n, err := strconv.Atoi(number); err == nil && n <= len(s) {
		return n - 1
	}
	return -1
}

// readJSON takes a list of the answers, or an object with their numbers as keys.
func (s Sheet) readJSON(reply string, answers []string) bool {
	all, err := tape.ParseJSON([]byte(reply), tape.ParseOptions{LastKeyWins: true})
	if err != nil || all.IsScalar() {
		return false
	}
	if all.Len() == 1 && !all.First().IsScalar() && !all.First().Get("answer").Exists() {
		all = all.First()
	}
	for n, v := range slices.Collect(all.Children()) {
		number := strconv.Itoa(n + 1)
		if all.Is(tape.Object) {
			number = strings.Trim(string(v.Key()), "QqAa. ")
		}
		if answer := cmp.Or(v.Get("answer"), v.Get("value")); answer.Exists() { // {"question": 3, "answer": "open"}
			for label := range v.Children() {
				if label != answer && label.IsScalar() && s.indexOf(string(label.Text())) >= 0 {
					number = string(label.Text())
					break
				}
			}
			v = answer
		}
		if i := s.indexOf(number); i >= 0 && v.IsScalar() {
			answers[i] = string(v.Text())
		}
	}
	return true
}
