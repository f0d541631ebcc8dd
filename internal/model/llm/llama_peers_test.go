//go:build peers

package llm_test

import (
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/model/llm"
)

// llama.cpp's server answers in Anthropic's format as well as OpenAI's.
func TestPeerLlama(t *testing.T) {
	options := llm.Options{BaseURL: testenv.Llama(t), Getenv: func(string) string { return "" }}
	ask := func(model string, r llm.Request) (llm.Reply, error) {
		r.Messages, r.MaxTokens, r.Temperature = llm.Prompt("Hi").Messages, 12, new(0.0)
		return newClient(t, model, options).Complete(t.Context(), r)
	}
	for _, model := range []string{"llamacpp:m", "openai:m", "anthropic:m"} {
		if reply, err := ask(model, llm.Request{System: "Be brief."}); err != nil || !reply.CutOff || reply.Usage.Output != 12 || reply.Usage.Input < 11 {
			t.Errorf("%s: got %+v, %v", model, reply, err)
		}
	}
	responses, hi := options, llm.Prompt("Hi")
	responses.BaseURL, hi.System, hi.MaxTokens, hi.Temperature = options.BaseURL+"/v1/responses", "Be brief.", 12, new(0.0)
	if reply, err := newClient(t, "openai:m", responses).Complete(t.Context(), hi); err != nil || reply.Text == "" || reply.Usage.Output != 12 {
		t.Errorf("through Responses: got %+v, %v", reply, err)
	}
	for _, model := range []string{"llamacpp:m", "openai:m"} {
		if reply, err := ask(model, llm.Request{Grammar: yes}); err != nil || reply.Text != "yes" {
			t.Errorf("%s under a grammar: got %+v, %v", model, reply, err)
		}
		if _, err := ask(model, llm.Request{Grammar: &llm.Grammar{GBNF: "root ::= undefined"}}); llm.KindOf(err) != llm.Unsupported {
			t.Errorf("%s under an invalid grammar: got %v", model, err)
		}
		if n, err := newClient(t, model, options).CountInput(t.Context(), "twelve-bytes"); err != nil || n != 12 {
			t.Errorf("%s counted %d, %v", model, n, err)
		}
	}
	if _, err := ask("vllm:m", llm.Request{Grammar: yes}); llm.KindOf(err) != llm.Unsupported {
		t.Errorf("a grammar in vLLM's field, which llama.cpp ignores: got %v", err)
	}
	if _, err := ask("llamacpp:m", llm.Request{Tools: []llm.Tool{{Name: "f"}}}); llm.KindOf(err) != llm.Unsupported {
		t.Errorf("tools that the template has no place for: got %v", err)
	}
	if _, err := ask("llamacpp:m", llm.Request{System: strings.Repeat("x", 40_000)}); llm.KindOf(err) != llm.TooLong {
		t.Errorf("a prompt beyond the context: got %v", err)
	}
}
