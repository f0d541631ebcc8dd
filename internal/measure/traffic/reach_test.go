package traffic_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/token/o200k"
)

func TestAdviceDoesNoHarm(t *testing.T) {
	file := testgen.Quoted(strings.ReplaceAll(flat(40), ",", ",\n  "))
	call := func(tool, id, arguments, result string) string {
		return `{"type":"event_msg","payload":{"type":"mcp_tool_call_end","call_id":"` + id + `","invocation":{"server":"s","tool":"` + tool +
			`","arguments":` + arguments + `},"result":{"Ok":` + result + "}}}\n"
	}
	text, both := `{"content":[{"type":"text","text":`+file+`}]}`, testgen.Result(`{"rows":`+flat(40)+`}`, flat(40))
	r := reportOnLog(t, "", call("read_text_file", "a", `{}`, text)+call("pull", "b", `{"path":"a.json"}`, text)+
		call("sh", "c", `{"command":"gh api x"}`, text)+call("list", "d", `{}`, both)+call("list", "exec-1", `{}`, both)+
		call("chat", "e", `{}`, testgen.Result("", "Only words.")))
	rules := rulesOf(t, r)
	for tool, want := range map[string]string{
		"read_text_file": "verbatim: true", "pull": "verbatim: true", "sh": "format: dense, verbatim: auto", "list": "", "chat": "",
	} {
		rule := rules[tool]
		if rule.Definition = ""; rule.String() != want {
			t.Errorf("%s: advised %q, want %q", tool, rule, want)
		}
	}
	for _, tool := range r.Tools {
		if tool.Tool == "read_text_file" && len(tool.Fields) > 0 {
			t.Errorf("a file has fields to cut: %v", tool.Fields)
		}
	}
	var reasons []string
	reached := r.Total.Tokens
	for _, u := range r.Unreached {
		reasons, reached = append(reasons, u.Reason), reached-u.Tokens
	}
	if fmt.Sprint(reasons) != "[verbatim scripted no_data]" || reached != o200k.Encoding().CountString(rawjson.Value(file).Str()) || r.Total.Calls != 5 {
		t.Errorf("%d calls, %d tokens within reach, %+v", r.Total.Calls, reached, r.Unreached)
	}
}

func TestAPolicyWrittenUnderAutoKeepsItForToolsNotYetCalled(t *testing.T) {
	for _, rule := range []policy.Rule{*policy.Auto().Default, {}} {
		_, calls := relay(t, nil, "text", waysToSend("list", flat(40)))
		for i := range calls {
			calls[i].Policy = rule.Stored()
		}
		text, _ := reportOnStores(t, traffic.Options{}, storeOf(t, calls...)).Policy()
		if file, err := policyfile.Parse("", text); err != nil || file.Rule("", "uncalled").Format != rule.Format {
			t.Errorf("under %q, %v in\n%s", rule, err, text)
		}
	}
}

func TestNamesakesGetTheirOwnRules(t *testing.T) {
	text, _ := reportOnLog(t, "", logOf(9, "db", "get", asText(flat(40)))+
		`{"server":"disk","tool":"get","arguments":{"path":"a.json"},"result":`+asText(flat(40))+"}\n").Policy()
	file, err := policyfile.Parse("", text)
	if err != nil || file.Rule("db", "get").Format == "" || file.Rule("disk", "get").Verbatim != policy.Always {
		t.Errorf("%v in\n%s", err, text)
	}
}
