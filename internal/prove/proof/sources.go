package proof

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// Captures is a store that holds copies of calls.
type Captures interface {
	// EachCapture visits the calls that have a [meter.Capture].
	EachCapture(ctx context.Context, visit func(*meter.Call) error) error
}

// EachCaptured visits a store's usable calls.
func EachCaptured(ctx context.Context, store Captures, visit func(Call)) error {
	return store.EachCapture(ctx, func(c *meter.Call) error {
		if result, err := engine.Parse(c.Capture.Result); err == nil && !result.IsError() && c.Tool != engine.PagingTool {
			visit(Call{Call: shape.Call{Server: c.Server, Tool: c.Tool, Client: c.Client, Arguments: c.Capture.Arguments}, Result: result, Kind: c.Kind, Time: c.Time})
		}
		return nil
	})
}

// FromLog returns a logged call, if its result is whole and is the tool's own.
func FromLog(e *calllog.Entry) (Call, bool) {
	if !e.HasResult() || e.Failed || e.Truncated || e.Tool == engine.PagingTool {
		return Call{}, false
	}
	result := e.Result()
	call := shape.Call{Server: e.Server, Tool: e.Tool, Client: e.Client}
	return Call{Call: call, Result: result, Kind: e.Kind, Time: e.Time, Session: e.Session, Later: e.Later}, !result.IsError()
}

// ReadLogOrDocument gives a text to a reader of logs, and returns it as a document
// if it turns out to be none. It is read only once, since it may be a pipe.
func ReadLogOrDocument(ctx context.Context, logs *calllog.Reader, name string, text io.Reader, opts input.Options) (input.Document, error) {
	const largestDocument = 64 << 20 // beyond which it can only be a log
	head, err := io.ReadAll(io.LimitReader(text, largestDocument))
	if err != nil {
		return input.Document{}, err
	}
	err = logs.Read(ctx, name, io.MultiReader(bytes.NewReader(head), text))
	if err == nil || ctx.Err() != nil {
		return input.Document{}, err
	} else if len(head) == largestDocument {
		return input.Document{}, fmt.Errorf("it is no log, and a file of data may have at most %s; name a part of it", words.Bytes(largestDocument))
	}
	opts.Encoding = "" // it has been decoded
	file, err := input.NewFile(name, bytes.NewReader(head), opts)
	if err != nil {
		return input.Document{}, err
	}
	return file.Parse()
}

// FromFile returns the call of a tool that gave a document. With no tool, the
// file's name stands in for one.
func FromFile(doc input.Document, tool string) Call {
	call := Call{Call: shape.Call{Tool: tool}, Result: engine.FromText(tape.AppendJSON(nil, doc.Root), false)}
	if tool == "" {
		name := filepath.Base(doc.Name)
		call.Tool, call.IsFile = strings.TrimSuffix(name, filepath.Ext(name)), true
	}
	return call
}
