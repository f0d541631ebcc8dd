package retrieval

import (
	"math"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/experiment/retrieval/retrievaltest"
)

// builtIn returns the quiz on every built-in dataset; zero rows are the study's.
func builtIn(seed uint64, rows, count int) Quiz {
	quiz := Quiz{Seed: seed, Count: count, RosterRows: dataset.RosterRows}
	for _, spec := range dataset.All() {
		size := rows
		if size == 0 {
			size = spec.RetrievalRows
		}
		quiz.Datasets = append(quiz.Datasets, spec.Make(seed, size))
	}
	return quiz
}

func own(root tape.Value, count int) Quiz {
	return Quiz{Seed: 1, Count: count, Datasets: []dataset.Dataset{{Name: "own.json", Root: root}}}
}

func parse(text string) tape.Value {
	v, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	if err != nil {
		panic(err)
	}
	return v
}

func countTypes(questions []Question) map[Type]int {
	counts := map[Type]int{}
	for _, q := range questions {
		counts[q.Type]++
	}
	return counts
}

func TestDefaultQuizHasTheStudysProportions(t *testing.T) {
	questions := builtIn(1, 0, 0).Questions()
	if len(questions) != 326 {
		t.Fatalf("%d questions, want 326", len(questions))
	}
	counts := countTypes(questions)
	for kind, want := range map[Type]float64{FieldRetrieval: 33, Aggregation: 30, Filtering: 23, Structure: 12, Validation: 2} {
		if got := math.Round(100 * float64(counts[kind]) / 326); got != want {
			t.Errorf("%s has %v%% of the questions, want %v%%", kind, got, want)
		}
	}
	sets := map[string]bool{}
	for _, q := range questions {
		sets[q.Dataset] = true
	}
	if len(sets) != 11 {
		t.Errorf("the datasets are %v, want the study's eleven", sets)
	}
}

// Stored trials are found again by their questions, and published figures rest on them.
func TestDefaultQuizNeverChanges(t *testing.T) {
	var texts []string
	for _, q := range builtIn(1, 0, 0).Questions() {
		texts = append(texts, q.ID, q.Text, q.Answer)
	}
	if got := experiment.Digest(texts...); got != "c3a3cfc3" {
		t.Errorf("the questions' digest is %s", got)
	}
}

func TestSamplesAreBalancedAndNested(t *testing.T) {
	all := map[string]string{}
	for _, q := range builtIn(1, 10, 400).Questions() {
		all[q.ID] = q.Text
	}
	for _, count := range []int{1, 7, 42, 43, 60, 209} {
		questions, balance := builtIn(1, 10, count).Questions(), 0
		for _, q := range questions {
			if all[q.ID] != q.Text {
				t.Errorf("%s is %q in a sample of %d, and %q in a larger one", q.ID, q.Text, count, all[q.ID])
			}
			if q.Type == Validation {
				balance += map[string]int{"YES": 1, "NO": -1}[q.Answer]
			}
		}
		if len(questions) != count || balance != 0 {
			t.Errorf("a sample of %d has %d questions, and %d more YES than NO", count, len(questions), balance)
		}
		if got, want := countTypes(questions)[Aggregation], 0.3*float64(count); math.Abs(float64(got)-want) > 1.5 {
			t.Errorf("a sample of %d has %d aggregates, want about %.0f", count, got, want)
		}
	}
}

// checkAnswers has the reader confirm each answer, and returns the questions.
func checkAnswers(t *testing.T, quiz Quiz) []Question {
	t.Helper()
	roots := map[string]tape.Value{}
	for _, d := range quiz.Datasets {
		roots[d.Name] = d.Root
	}
	questions := quiz.Questions()
	for _, q := range questions {
		if q.Type == Validation {
			continue
		}
		if read := retrievaltest.Answer(roots[q.Dataset], q.Text); !q.accepts(read) || !q.accepts(q.Answer) {
			t.Errorf("%s\nthe answer is %q, and a reader gets %q", q.Text, q.Answer, read)
		}
	}
	return questions
}

func TestAReaderGetsTheAnswersOfBuiltInDatasets(t *testing.T) {
	for seed, rows := range []int{0, 0, 1, 3, 5, 12} {
		checkAnswers(t, builtIn(uint64(seed), rows, 0))
	}
}

func TestAReaderGetsTheAnswersOfRealPayloads(t *testing.T) {
	for _, payload := range testenv.SamplePayloads(t) {
		t.Run(payload.Name, func(t *testing.T) {
			questions := checkAnswers(t, own(parse(string(payload.JSON)), 0))
			countable := payload.Name != "gh-commits.json" // whose fields are all unique or constant
			if counts := countTypes(questions); len(questions) != 100 || countable && counts[Aggregation] == 0 {
				t.Errorf("the questions are %v, want 100 with some aggregates", counts)
			}
		})
	}
}

func TestLayoutsOfOwnData(t *testing.T) {
	for _, c := range []struct{ data, want string }{
		{`[{"id":1,"a":"x"},{"id":2,"a":"y"},{"id":3}]`, `What is the a of the record in the top-level array whose id is 2?`},
		{`[{"a":"x"},{"a":"x"},{"a":"y"}]`, `What is the a of the 2nd record in the top-level array?`},
		{`{"u1":{"n":4},"u2":{"n":5},"u3":{"n":5},"u4":{"n":6}}`, `What is the n of the record in the top-level object whose key is "u2"?`},
		{`{"h":{"time":["a","b","c"],"rain":[1,0,2]}}`, `What is the rain of the row of the parallel lists in h whose time is "c"?`},
		{`{"rows":[["ann",3],["bo",4],["cy",4]]}`, `What is the sum of [1] over all records in rows?`},
		{`{"a":{"b.c":[7]}}`, `What is the value of a["b.c"][0]?`},
		{`[{"n":1},{"n":1},{"n":null},{"n":2}]`, `What is the mean of n over the records in the top-level array that have a number there? Round to 2`},
	} {
		var texts []string
		for _, q := range checkAnswers(t, own(parse(c.data), 100)) {
			texts = append(texts, q.Text)
		}
		if all := strings.Join(texts, "\n"); !strings.Contains(all, c.want) {
			t.Errorf("%s lacks %q among:\n%s", c.data, c.want, all)
		}
	}
}

func TestNothingAmbiguousIsAsked(t *testing.T) {
	for data, unwanted := range map[string]string{
		`[{"s":"Open"},{"s":"open"},{"s":"shut"},{"s":"shut"}]`:             "equal to",
		`[{"n":1},{"n":"1"},{"n":2},{"n":2}]`:                               "sum of",
		`[{"n":0},{"n":0},{"n":0},{"n":0.5}]`:                               "mean of", // 0.125
		`[{"id":1,"e":""},{"id":2,"e":null},{"id":3,"e":" x"}]`:             "the e of",
		`[{"user_id":1,"k":"a"},{"user_id":2,"k":"b"},{"user_id":3,"k":1}]`: "sum of",
	} {
		for _, q := range checkAnswers(t, own(parse(data), 100)) {
			if strings.Contains(q.Text, unwanted) {
				t.Errorf("%s is asked of %s", q.Text, data)
			}
		}
	}
}

func TestAnyDocumentGivesAnswerableQuestionsOrNone(t *testing.T) {
	documents := []string{`1`, `"a"`, `[]`, `{}`, `[null,null,null]`, `[{},{},{}]`, `[[],[],[]]`}
	for seed := range uint64(testgen.Cases(150)) {
		documents = append(documents, string(testgen.New(seed).Document()))
	}
	for _, text := range documents {
		for _, q := range own(parse(text), 12).Questions() {
			if !q.accepts(q.Answer) {
				t.Errorf("%q is not accepted for %s", q.Answer, q.Text)
			}
		}
	}
}
