package retrieval

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/dataset"
)

// A Type is one of the study's five categories of question.
type Type string

// The types.
const (
	FieldRetrieval Type = "field-retrieval"
	Aggregation    Type = "aggregation"
	Filtering      Type = "filtering"
	Structure      Type = "structure-awareness"
	Validation     Type = "structural-validation"
)

// shares are how many of the study's 209 questions each type has.
var shares = []struct {
	Type
	weight int
}{{FieldRetrieval, 68}, {Aggregation, 63}, {Filtering, 48}, {Structure, 25}, {Validation, 5}}

// A Question has one right answer.
type Question struct {
	ID      string `json:"id"`
	Dataset string `json:"dataset"`
	Type    Type   `json:"type"`
	Text    string `json:"question"`
	Answer  string `json:"answer"`

	kind   answerKind
	source *source
}

// A Quiz says what to ask about.
type Quiz struct {
	Seed     uint64
	Datasets []dataset.Dataset
	// RosterRows is the size of the validation sets. With zero there are none.
	RosterRows int
	// Count is the number of questions wanted. Zero asks for a default.
	Count int
}

// The default numbers of questions. With every built-in dataset they make 326,
// about the fewest in which a balanced eight on validation are the study's 2%.
const (
	perDataset     = 53
	perOwnDataset  = 100
	perValidations = 8
)

func (z Quiz) count() int {
	if z.Count > 0 {
		return z.Count
	}
	count := 0
	for _, d := range z.Datasets {
		if isBuiltIn(d) {
			count += perDataset
		} else {
			count += perOwnDataset
		}
	}
	if z.RosterRows > 0 {
		count += perValidations
	}
	return count
}

func isBuiltIn(d dataset.Dataset) bool {
	_, err := dataset.Lookup(d.Name)
	return err == nil
}

// A stratum deals out the questions of one type, taking the datasets in turn.
type stratum struct {
	weight, dealt int
	batch         int // how many questions a draw brings
	decks         []func() []Question
}

// Questions returns a stratified sample, ordered by dataset. It is smaller than
// asked for if the data allows no more. An ID always means the same question, so
// a later run with a larger Count reuses the answers of a smaller one.
func (z Quiz) Questions() []Question {
	strata := z.strata()
	var questions []Question
	for want := z.count(); ; {
		strata = slices.DeleteFunc(strata, func(s *stratum) bool { return len(s.decks) == 0 || len(questions)+s.batch > want })
		if len(strata) == 0 {
			break
		}
		// Sainte-Laguë's rule keeps every size of sample in proportion.
		s := slices.MinFunc(strata, func(a, b *stratum) int {
			return cmp.Compare((2*a.dealt+a.batch)*b.weight, (2*b.dealt+b.batch)*a.weight)
		})
		deck := s.decks[0]
		s.decks = s.decks[1:]
		if drawn := deck(); len(drawn) > 0 {
			questions = append(questions, drawn...)
			s.dealt, s.decks = s.dealt+len(drawn), append(s.decks, deck)
		}
	}
	place := func(q Question) int {
		if q.Type == Validation {
			return len(z.Datasets)
		}
		return slices.IndexFunc(z.Datasets, func(d dataset.Dataset) bool { return d.Name == q.Dataset })
	}
	slices.SortStableFunc(questions, func(a, b Question) int { return cmp.Compare(place(a), place(b)) })
	return questions
}

func (z Quiz) strata() []*stratum {
	subjects := make([]*subject, len(z.Datasets))
	for i, d := range z.Datasets {
		subjects[i] = &subject{Dataset: d, survey: surveyOf(d), source: &source{
			func(encode dataset.Encoder) (string, error) { return encode(d.Root) },
		}}
		if !isBuiltIn(d) {
			subjects[i].survey.favour(nil)
		}
	}
	var strata []*stratum
	for i, share := range shares {
		s := &stratum{weight: share.weight, batch: 1}
		if share.Type != Validation {
			for j := range subjects { // each type starts elsewhere, to spread a small sample
				s.decks = append(s.decks, subjects[(i+j)%len(subjects)].deck(z.Seed, share.Type))
			}
		} else if z.RosterRows > 0 {
			s.batch, s.decks = 2, append(s.decks, z.validationDeck())
		}
		strata = append(strata, s)
	}
	return strata
}

// A subject is a dataset that is ready to be asked about.
type subject struct {
	dataset.Dataset
	survey *survey
	source *source
}

// maxDraws is how often a template may fail or repeat itself before a dataset
// is taken to have no more questions of a type.
const maxDraws = 300

func (s *subject) deck(seed uint64, t Type) func() []Question {
	r := dataset.NewRand(seed, string(t)+" "+s.Noun)
	asked := map[string]bool{}
	return func() []Question {
		for range maxDraws {
			if q := s.survey.draw(r, t, templatesOf(t)); q.Text != "" && !asked[q.Text] {
				asked[q.Text] = true
				q.ID, q.Dataset, q.Type, q.source = fmt.Sprintf("%s/%s-%d", s.Name, t, len(asked)), s.Name, t, s.source
				return []Question{q}
			}
		}
		return nil
	}
}

// validationDeck deals pairs: a damaged roster and its intact twin. So always
// saying NO scores half. The question states what to expect, so a format that
// declares no count or header can reveal the damage too.
func (z Quiz) validationDeck() func() []Question {
	r := dataset.NewRand(z.Seed, string(Validation))
	pairs := 0
	return func() []Question {
		roster, damages := dataset.NewRoster(r, z.RosterRows), dataset.Damages()
		text := fmt.Sprintf("This export should hold exactly %d employees, each with a value for every one of these fields: %s. "+
			"Is it complete and valid? Answer YES or NO.", roster.Rows, dataset.RosterFields)
		ask := func(damage dataset.Damage, answer string) Question {
			name := "validation-" + string(damage)
			return Question{
				ID: fmt.Sprintf("%s/%s-%d", name, Validation, pairs+1), Dataset: name, Type: Validation, Text: text, Answer: answer, kind: yesNo,
				source: &source{func(encode dataset.Encoder) (string, error) { return roster.Text(encode, damage) }},
			}
		}
		pair := []Question{ask(dataset.Control, "YES"), ask(damages[pairs%len(damages)], "NO")}
		pairs++
		return pair
	}
}

// A Listing is the questions of a run, for a person to check.
type Listing struct {
	Questions []Question `json:"questions"`
}

// Page presents the questions under their datasets.
func (l Listing) Page() *render.Page {
	page := &render.Page{Title: "Retrieval questions", Subtitle: words.Count(len(l.Questions), "question")}
	for _, group := range bySource(l.Questions) {
		table := render.Table{Title: group[0].Dataset, Columns: []render.Column{
			{Header: "Type", Optional: true}, {Header: "Question", Kind: render.Prose}, {Header: "Answer", Kind: render.Prose},
		}}
		for _, q := range group {
			table.Add(render.Cells(string(q.Type), q.Text, q.Answer)...)
		}
		page.Add(table)
	}
	return page
}
