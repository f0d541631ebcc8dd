package agent

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/settings"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/experiment"
)

// A Task is one thing to ask of the agent, with at least one way to grade it.
type Task struct {
	ID        string
	Prompt    string
	Contains  []string // the answer must hold every one
	Reference string   // a right answer, for the judge
}

// Digest identifies tasks by their content.
func Digest(tasks []Task) string {
	var texts []string
	for _, t := range tasks {
		texts = append(texts, experiment.Digest(append([]string{t.ID, t.Prompt, t.Reference}, t.Contains...)...))
	}
	slices.Sort(texts)
	return experiment.Digest(texts...)
}

// LoadTasks reads a task file, which is YAML and so may be JSON. Its error joins
// every fault in the file, each with its line and column.
func LoadTasks(path string) ([]Task, error) {
	config, err := input.LoadSettings(path)
	if err != nil {
		return nil, err
	}
	f := taskReader{config, map[string]tape.Value{}}
	list := config.Root
	if list.Is(tape.Object) && list.Get("tasks").Exists() {
		f.CheckKeys(list, "tasks")
		list = list.Get("tasks")
	}
	if !list.Is(tape.Array) || list.Len() == 0 {
		f.Faultf(list, `a task file has the line "tasks:" and then a list, as in "- {id: oldest, prompt: ..., contains: [...]}"`)
		return nil, f.Err()
	}
	var tasks []Task
	for entry := range list.Children() {
		tasks = append(tasks, f.task(entry, len(tasks)+1))
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return tasks, nil
}

type taskReader struct {
	*settings.File
	seen map[string]tape.Value // by ID
}

func (f taskReader) task(v tape.Value, number int) Task {
	if !v.Is(tape.Object) {
		f.Faultf(v, "a task must be keys and values: id, prompt, and contains or reference")
		return Task{}
	}
	f.CheckKeys(v, "id", "prompt", "contains", "reference")
	t := Task{ID: f.text("id", v.Get("id")), Prompt: f.text("prompt", v.Get("prompt")), Reference: f.text("reference", v.Get("reference"))}
	if !v.Get("id").Exists() {
		t.ID = strconv.Itoa(number)
	}
	if first, ok := f.seen[t.ID]; ok && t.ID != "" {
		line, _ := first.Position()
		f.Faultf(v, "the task on line %d already has the id %q; give each its own", line, t.ID)
	}
	f.seen[t.ID] = v
	if !v.Get("prompt").Exists() {
		f.Faultf(v, "task %s has no prompt", t.ID)
	}
	contains := v.Get("contains")
	if contains.Is(tape.Array) {
		for element := range contains.Children() {
			t.Contains = append(t.Contains, f.text("an entry of contains", element))
		}
	} else if contains.Exists() {
		t.Contains = []string{f.text("contains", contains)}
	}
	if len(t.Contains) == 0 && !v.Get("reference").Exists() {
		f.Faultf(v, "task %s cannot be graded; give it contains, or a reference for the judge", t.ID)
	}
	return t
}

// text takes any scalar, since YAML reads an unquoted 42 as a number.
func (f taskReader) text(what string, v tape.Value) string {
	switch {
	case !v.Exists():
	case !v.IsScalar():
		f.Faultf(v, "%s must be a text, not %s; put it in quotes", what, v)
	case v.Is(tape.Null), strings.TrimSpace(string(v.Text())) == "":
		f.Faultf(v, "%s is empty; a text that starts with # needs quotes", what)
	default:
		return strings.TrimSpace(string(v.Text()))
	}
	return ""
}
