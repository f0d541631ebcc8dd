//go:build peers

package agent

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

func TestPeerFilesystemServer(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "rows.json")
	arguments := `{"path":` + strconv.Quote(file) + `,"content":"overwritten"}`
	f := newFixture(t, parrot(call("write_file", arguments), call("read_text_file", arguments)))
	f.check(os.WriteFile(file, []byte(records), 0o600))
	f.Server.Command = []string{testenv.Peer(t, "mcp", "node_modules", ".bin", "mcp-server-filesystem"), dir}
	f.Policies[0].Rules = policy.ForTools(policy.Rules{"read_text_file": {Policy: policy.Policy{Format: "toon"}, DropStructured: true}})
	f.Access.ReadOnly = true
	f.Client, _ = profile.Lookup("claude-code")
	wantAnswers(t, f.run(), `{"content":`+strconv.Quote(records)+`}`, recordsAsTOON)
}

func (f *fixture) useLlama(url string) {
	f.model, f.Models = &llmtest.Server{URL: url + "/v1"}, []string{"llamacpp:model"}
	f.Access.Tools = []string{"list"}
}

func TestPeerLlamaWithoutToolsIsRefused(t *testing.T) {
	f := newFixture(t, nil)
	f.useLlama(testenv.Llama(t))
	f.Repeats = 3
	wantUnscored(t, f.run(), trial.Unsupported, "has no place for tools")
	if started := f.journal.entries("start"); len(started) != 2 {
		t.Errorf("%d servers were started, want one to plan and one to find out", len(started))
	}
}

func TestPeerTrainedModelCallsTools(t *testing.T) {
	f := newFixture(t, nil)
	f.useLlama(testenv.TrainedLlama(t))
	f.Tasks[0].Prompt = "Call list, and tell me the value of a in the last row."
	for i, got := range f.run() {
		if got.Status == trial.Unsupported {
			t.Skip("needs a model with tools, such as ibm-granite/granite-4.0-350m")
		}
		if want := len([]string{records, recordsAsTOON}[i]); got.Status != trial.Done || int(got.Measures[trial.ResultBytes]) < want || strings.TrimSpace(got.Answer) == "" {
			t.Errorf("got %+v", got)
		}
	}
}
