package mcpproxy

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// A journal is a recorder that words what it is told as a transcript does.
type journal struct {
	mu              sync.Mutex
	calls, warnings []string
}

func (j *journal) RecordDefinition(meter.Definition) {}

func (j *journal) RecordCall(c meter.Call) {
	line := fmt.Sprintf("%s/%s by %s: %d of %d %s", c.Server, c.Tool, c.Client, c.RecordsKept, c.Records, c.Error)
	if c.Page {
		line += "page"
	} else if c.ShapingFailed {
		line += "unshaped"
	}
	j.calls = append(j.calls, strings.TrimSpace(line))
}

func (j *journal) warn(message string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.warnings = append(j.warnings, message)
}

func newTestProxy(t *testing.T) (*Proxy, *journal) {
	text, _ := os.ReadFile(filepath.Join("testdata", "transcripts", "policy.yaml"))
	return newProxyWith(t, string(text))
}

func newProxyWith(t *testing.T, policy string) (*Proxy, *journal) {
	rules, err := shape.ParsePolicy([]byte(policy))
	if err != nil {
		t.Fatal(err)
	}
	j := new(journal)
	return New(Config{
		Policy: rules, Tokenizer: o200k.Encoding(), Recorders: []meter.Recorder{j}, Warn: j.warn, UnnamedServer: "unnamed", Cache: shape.NewMemoryCache(500),
	}), j
}

type duplex struct {
	io.Reader
	io.WriteCloser
}

var handlePattern = regexp.MustCompile(`\b[a-z2-7]{16}\b`)

var ownIDPattern = regexp.MustCompile(`tokpare-[A-Z2-7]+`)

// TestTranscripts plays each file through a relay. Its lines start with:
//
//	policy             on the first line, one to use in place of policy.yaml
//	client>  server>   what one side sends
//	client<  server<   what one side must get next; "same" is the last line sent
//	record   warning   what must have been recorded and reported by the end
//
// HANDLE1, HANDLE2 and so on stand for the handles in their order of appearance, and
// OWN1 and so on for the IDs of the proxy's own requests.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join("testdata", "transcripts", "*.txt"))
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			transcript, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			play(t, string(transcript))
		})
	}
}

func play(t *testing.T, transcript string) {
	p, j := newTestProxy(t)
	if first, _, _ := strings.Cut(transcript, "\n"); strings.HasPrefix(first, "policy ") {
		p.Close()
		p, j = newProxyWith(t, strings.TrimPrefix(first, "policy "))
	}
	clientIn, fromClient := io.Pipe()
	toClient, clientOut := io.Pipe()
	serverOut, fromServer := io.Pipe()
	toServer, serverIn := io.Pipe()
	done := make(chan error)
	go func() { done <- p.Relay(clientIn, clientOut, duplex{serverOut, serverIn}) }()
	senders := map[string]io.Writer{"client>": fromClient, "server>": fromServer}
	receivers := map[string]*bufio.Reader{"client<": bufio.NewReader(toClient), "server<": bufio.NewReader(toServer)}

	var last string
	names, counts, want := make(map[string]string), make(map[string]int), make(map[string][]string)
	for n, line := range strings.Split(transcript, "\n") {
		kind, text, _ := strings.Cut(line, " ")
		for handle, name := range names {
			text = strings.ReplaceAll(text, name, handle)
		}
		if w, ok := senders[kind]; ok {
			last = text
			fmt.Fprintln(w, text)
		} else if r, ok := receivers[kind]; ok {
			got, _ := r.ReadString('\n')
			for prefix, pattern := range map[string]*regexp.Regexp{"HANDLE": handlePattern, "OWN": ownIDPattern} {
				if found := pattern.FindString(got); found != "" && names[found] == "" {
					counts[prefix]++
					names[found] = fmt.Sprint(prefix, counts[prefix])
					text = strings.ReplaceAll(text, names[found], found)
				}
			}
			if text == "same" {
				text = last
			}
			if got != text+"\n" {
				t.Errorf("line %d:\n got %swant %s", n+1, got, text)
			}
		} else {
			want[kind] = append(want[kind], text)
		}
	}
	fromClient.Close()
	if rest, _ := io.ReadAll(receivers["server<"]); len(rest) > 0 {
		t.Errorf("the server also got %s", rest)
	}
	fromServer.Close()
	if err := <-done; err != nil {
		t.Error(err)
	}
	p.Close()
	for kind, got := range map[string][]string{"record": j.calls, "warning": j.warnings} {
		if got, want := strings.Join(got, "\n"), strings.Join(want[kind], "\n"); got != want {
			t.Errorf("%ss:\n%s\nwant:\n%s", kind, got, want)
		}
	}
}

func TestMessagesOverTheLimitPassWhole(t *testing.T) {
	p, j := newTestProxy(t)
	defer p.Close()
	p.config.MaxMessageBytes = 1000
	sent := `{"id":1,"result":"` + strings.Repeat("x", 200_000) + "\"}\r\nno final newline"
	echo, serverIn := io.Pipe()
	var got bytes.Buffer
	if err := p.Relay(strings.NewReader(sent), &got, duplex{echo, serverIn}); err != nil || got.String() != sent || len(j.warnings) != 1 {
		t.Errorf("%d of %d bytes, %v, %q", got.Len(), len(sent), err, j.warnings)
	}
}
