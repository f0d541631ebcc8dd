// Package sidecar is the process behind the Python and JavaScript libraries in sdk.
//
// A library writes frames to its standard input, and reads a reply with the same ID
// for each, in any order. The first frame holds the [Settings], with the policy as
// its body. The protocol is private: a library is packaged with its own binary.
//
// The process keeps nothing that its parent cannot give it again. What a handle stands
// for goes to the parent with the reply, and comes back when it is asked for. So a
// parent can replace a process that died, send it what was unanswered, and lose nothing.
package sidecar

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// protocol changes whenever a library and a binary of different releases would misread each other.
const protocol = 1

// Settings are what a library's user chose.
type Settings struct {
	Protocol      int          `json:"protocol"`
	PolicyName    string       `json:"policyName"` // for messages; empty for the automatic policy
	Server        string       `json:"server"`
	Recall        string       `json:"recall"`
	SharedHandles bool         `json:"sharedHandles"`
	Tokenizer     string       `json:"tokenizer"`
	DB            *string      `json:"db"` // nil for no store, and empty for the default one
	Capture       bool         `json:"capture"`
	Labels        meter.Labels `json:"labels"`
}

// Resources are what the caller of [Serve] makes of the settings.
type Resources struct {
	Meter       meter.Config
	SharedCache shape.Cache // if the settings ask for shared handles
}

// Serve answers requests until the input ends, the parent process does, or ctx is
// done. A fault in the settings is the reply to the first frame, not an error.
func Serve(ctx context.Context, in io.Reader, out io.Writer, open func(Settings) (Resources, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go watchParent(ctx, cancel)

	const pipeBytes = 64 << 10
	requests, replies := bufio.NewReaderSize(in, pipeBytes), &replyWriter{w: bufio.NewWriterSize(out, pipeBytes)}
	first, err := readFrame(requests)
	if err != nil {
		return fmt.Errorf("this command is for the Python and JavaScript libraries, and got no settings from one: %w", err)
	}
	s, err := newService(ctx, first, open)
	if err != nil {
		return replies.write(first.id, failure(err))
	}
	defer s.collector.Close()
	if err := replies.write(first.id, answer{}); err != nil {
		return err
	}
	return s.serve(ctx, requests, replies)
}

// serve has workers take turns at reading. The one that read a request answers it,
// which spares a small call the waking of another thread.
func (s *service) serve(ctx context.Context, requests io.Reader, replies *replyWriter) error {
	var reading sync.Mutex
	var working sync.RWMutex
	work := func() error {
		reading.Lock()
		request, err := readFrame(requests)
		working.RLock()
		defer working.RUnlock()
		reading.Unlock()
		if err != nil {
			return err
		}
		return replies.write(request.id, s.handle(ctx, request))
	}
	// There are more workers than processors, so that short calls can pass long ones.
	workers := 8 + 2*runtime.GOMAXPROCS(0)
	ended := make(chan error, workers)
	for range workers {
		go func() {
			var err error
			for err == nil {
				err = work()
			}
			ended <- err
		}()
	}
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	working.Lock() // for good: it waits for the answers in hand, and no more are begun
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// watchParent is for a parent whose end of the pipe lives on in a fork of it.
func watchParent(ctx context.Context, stop func()) {
	defer stop()
	for parent := os.Getppid(); os.Getppid() == parent; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// An answer is a reply, with its head's members.
type answer struct {
	Error    string   `json:"error,omitempty"`
	Kind     string   `json:"kind,omitempty"`   // of the error: "policy", "syntax" or "refusal"
	Detail   any      `json:"detail,omitempty"` // of the error or the result
	Warnings []string `json:"warnings,omitempty"`

	Same     bool   `json:"same,omitempty"`     // the request's body is the output
	Answered bool   `json:"answered,omitempty"` // the tool must not run: the body is its result
	IsError  bool   `json:"isError,omitempty"`  // that result reports a failure
	Handle   string `json:"handle,omitempty"`   // to keep the held part under
	Need     string `json:"need,omitempty"`     // a handle: ask again, with its entry

	arguments, body, held []byte
}

type replyWriter struct {
	mu sync.Mutex
	w  *bufio.Writer
}

func (r *replyWriter) write(id uint32, a answer) error {
	head, err := json.Marshal(a)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return (&frame{id, head, a.arguments, a.body, a.held}).write(r.w)
}
