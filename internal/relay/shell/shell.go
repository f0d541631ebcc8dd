// Package shell shapes what a command prints. Its handles outlive the process, in
// the user's cache directory.
package shell

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/query"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/shape"
)

// MaxBytes is the size of the largest output that is shaped. A larger one passes as it is.
const MaxBytes = 128 << 20

// A Filter shapes one output.
type Filter struct {
	Rule    policy.Rule
	Query   string // if set, its answer takes the output's place
	Tool    string
	Command []string // that printed the output, if that is known
	Counter shape.Counter
	Cache   shape.Cache // for what is left out; by default, a [hold.Disk]
	Warn    func(message string)
}

func newShaper(rule policy.Rule, counter shape.Counter, cache shape.Cache) *shape.Shaper {
	return shape.New((*shape.Policy)(policy.ForAll(rule)), counter, shape.Options{Cache: cache})
}

// Copy writes what it reads, shaped. If reading fails, it writes what it has.
func (f Filter) Copy(ctx context.Context, w io.Writer, r io.Reader) error {
	text, readErr := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(text) > MaxBytes {
		f.Warn(fmt.Sprintf("the output is over %d MiB, and goes through as it is", MaxBytes>>20))
		_, err := io.Copy(w, io.MultiReader(bytes.NewReader(text), r))
		return err
	}
	ctx = context.WithoutCancel(ctx) // an interrupted command has still printed this
	if f.Query != "" && readErr == nil {
		if fault := brokenJSON(text); fault != nil {
			f.Warn(fmt.Sprintf("jq gets an array of lines, since this is not valid JSON: %v", fault))
		}
		answer, err := query.Run(ctx, f.Query, [][]byte{text})
		if err == nil {
			text, f.Command = append(answer, '\n'), nil
		} else if f.Command == nil {
			return err
		} else {
			f.Warn(fmt.Sprintf("%v; here is the output instead", err)) // the command may not be safe to run again
		}
	}
	o := newShaper(f.Rule, f.Counter, cmp.Or[shape.Cache](f.Cache, hold.Disk{})).Text(ctx, f.call(text), text)
	if o.Err != nil {
		f.Warn(fmt.Sprintf("the output goes through as it is: %v", o.Err))
	}
	for _, warning := range o.Warnings {
		f.Warn(warning)
	}
	if _, err := w.Write(o.Output); err != nil {
		return err
	}
	return readErr
}

// brokenJSON returns the fault in a text that has JSON's brackets around it, but no data.
func brokenJSON(text []byte) error {
	inner := bytes.TrimSpace(text)
	if !bytes.HasPrefix(inner, []byte("{")) && !bytes.HasPrefix(inner, []byte("[")) || !bytes.HasSuffix(inner, []byte("}")) && !bytes.HasSuffix(inner, []byte("]")) {
		return nil
	}
	_, err := tape.ParseJSON(text, tape.ParseOptions{})
	if err == nil || finder.Documents([][]byte{text}) != nil {
		return nil
	}
	return err
}

// call describes the command, so that one that shows a file is kept verbatim. A
// file of one long line is left out of that: it was written by a program, and
// whoever runs cat on it through us wants its data.
func (f Filter) call(text []byte) shape.Call {
	const longLine = 4 << 10
	call := shape.Call{Tool: f.Tool, Recall: shape.ByShell}
	if isOneLine := len(text) > longLine && !bytes.Contains(bytes.TrimSpace(text), []byte("\n")); f.Command != nil && !isOneLine {
		call.Arguments, _ = json.Marshal(map[string][]string{"command": f.Command}) // which cannot fail
	}
	return call
}

// A Request asks for more of an output.
type Request struct {
	Handle string   `json:"handle"`
	Offset int      `json:"offset,omitempty"`
	Limit  int      `json:"limit,omitempty"`
	Fields []string `json:"fields,omitempty"`
	Query  string   `json:"jq,omitempty"`
}

// More answers a request, under the rule that the output was shaped by. The cache
// is a [hold.Disk], which a [Filter] writes to, or one that has it in front.
func More(ctx context.Context, q Request, counter shape.Counter, cache shape.Cache) ([]byte, error) {
	arguments, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	_, o := newShaper(policy.Rule{}, counter, cache).Intercept(ctx, shape.Call{Tool: engine.PagingTool, Arguments: arguments, Recall: shape.ByShell})
	if q.Query != "" && !bytes.HasSuffix(o.Output, []byte("\n")) {
		o.Output = append(o.Output, '\n')
	}
	return o.Output, o.Err
}
