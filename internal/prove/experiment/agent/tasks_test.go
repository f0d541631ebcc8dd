package agent

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func loadTasks(t *testing.T, text string) ([]Task, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("tasks.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadTasks("tasks.yaml")
}

func TestLoadTasks(t *testing.T) {
	want := []Task{{ID: "7", Prompt: "Which?", Contains: []string{"#653", "12345678901234567891", "1.50"}}, {ID: "2", Prompt: "Why?", Contains: []string{"snow"}, Reference: "Snow."}}
	for _, text := range []string{
		"tasks:\n  - {id: 7, prompt: \"Which?\", contains: [\"#653\", 12345678901234567891, 1.50]}\n  - prompt: |\n      Why?\n    contains: snow\n    reference: Snow.\n",
		"\ufeff[{\"id\":7,\"prompt\":\"Which?\",\"contains\":[\"#653\",12345678901234567891,1.50]},\r\n{\"prompt\":\"Why?\",\"contains\":\"snow\",\"reference\":\"Snow.\"}]",
	} {
		if got, err := loadTasks(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v from\n%s", got, err, text)
		}
	}
}

func TestFaultsInTasksAreLocated(t *testing.T) {
	for text, want := range map[string][]string{
		"tasks: []":   {`tasks.yaml:1:8: a task file has the line "tasks:"`},
		"version: 1":  {`tasks.yaml:1:1: a task file has`},
		"tasks:\n- a": {"tasks.yaml:2:3: a task must be keys and values"},
		"tasks:\n- id: a\n  promt: x\n  contains: #653\n": {
			`unknown key "promt"; did you mean prompt?`, "tasks.yaml:2:3: task a has no prompt", "tasks.yaml:4:", "a text that starts with # needs quotes",
		},
		"tasks:\n- {id: a, prompt: x}\n- {id: a, prompt: y, contains: [x, '', {k: v}]}": {
			"tasks.yaml:2:3: task a cannot be graded", `tasks.yaml:3:3: the task on line 2 already has the id "a"`,
			"tasks.yaml:3:36: an entry of contains is empty", "tasks.yaml:3:40: an entry of contains must be a text",
		},
	} {
		_, err := loadTasks(t, text)
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%q gives\n%v\nwant %s", text, err, part)
			}
		}
	}
}
