package sidecar

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// A service answers the requests of one library's Shaper.
type service struct {
	server    string
	recall    shape.Recall
	policy    *shape.Policy
	shaper    *shape.Shaper
	collector *meter.Collector
}

// newService reads the first frame. Its arguments hold, by owner, the tools that an earlier process was told of.
func newService(ctx context.Context, first frame, open func(Settings) (Resources, error)) (s *service, err error) {
	var settings Settings
	if err := json.Unmarshal(first.head, &settings); err != nil {
		return nil, fmt.Errorf("the settings cannot be read: %w", err)
	} else if settings.Protocol != protocol {
		return nil, errors.New("the library and the tokpare binary are of different releases; install them together")
	}
	recalls := map[string]shape.Recall{"tool": shape.ByTool, "shell": shape.ByShell, "never": shape.Never}
	recall, known := recalls[cmp.Or(settings.Recall, "tool")]
	if !known {
		return nil, fmt.Errorf("recall is %q; use tool, shell or never", settings.Recall)
	} else if settings.Capture && settings.DB == nil {
		return nil, errors.New("capture needs a db to record in")
	}
	s = &service{server: settings.Server, recall: recall}
	if s.policy, err = readPolicy(settings.PolicyName, first.body); err != nil {
		return nil, policyError{err}
	}
	resources, err := open(settings)
	if err != nil {
		return nil, err
	}
	opts := shape.Options{Cache: parentCache{}, Key: []byte(os.Getenv(hold.KeyVariable))}
	if recall == shape.ByShell {
		opts = shape.Options{Cache: hold.Disk{}} // as the command that answers has them
	} else if resources.SharedCache != nil {
		opts.Cache = resources.SharedCache
	}
	s.shaper, s.collector = shape.New(s.policy, resources.Meter.Tokenizer, opts), meter.NewCollector(resources.Meter)
	for owner, tools := range rawjson.Value(first.arguments).Members() {
		s.shaper.Tools(ctx, shape.Call{Server: s.server, Owner: owner, Recall: recall}, tools)
	}
	return s, nil
}

type policyError struct{ error }

func readPolicy(name string, data []byte) (*shape.Policy, error) {
	if name == "" {
		return shape.Auto(), nil
	}
	source, err := input.NewFile(name, bytes.NewReader(data), input.Options{})
	if err != nil {
		return nil, err
	}
	text, err := source.ReadAll()
	if err != nil {
		return nil, errors.New(err.Error()) // without remedies that apply to data files only
	}
	file, err := policyfile.Parse(name, text)
	return (*shape.Policy)(file), err
}

// A request is a frame, with its head's members.
type request struct {
	frame
	Op string `json:"op"`

	Tool        string  `json:"tool"`
	Description string  `json:"description"`
	CallID      string  `json:"id"`
	Owner       string  `json:"owner"`
	Session     string  `json:"session"`
	Client      string  `json:"client"`
	Seconds     float64 `json:"seconds"` // that the tool took
	Handle      string  `json:"handle"`  // of the held part, which is empty if the parent has none

	Format  string `json:"format"`
	Recount bool   `json:"recount"`
}

func (s *service) handle(ctx context.Context, f frame) (a answer) {
	r := request{frame: f}
	err := func() (err error) {
		defer engine.Recover(&err)
		if err := json.Unmarshal(f.head, &r); err != nil {
			return err
		}
		a, err = s.dispatch(ctx, r)
		return err
	}()
	if err != nil {
		return failure(err)
	}
	return a
}

func (s *service) dispatch(ctx context.Context, r request) (answer, error) {
	switch r.Op {
	case "text":
		return s.shape(ctx, r, s.shaper.Text), nil
	case "result":
		return s.shape(ctx, r, s.shaper.Result), nil
	case "tools":
		o := s.shaper.Tools(ctx, s.call(r), r.body)
		s.collector.AddTools(o, r.Client, s.policy)
		return passOn(o), nil
	case "intercept":
		return s.intercept(ctx, r)
	case "count":
		return answer{Detail: s.collector.Tokenizer.Count(r.body)}, nil
	case "encode":
		return encode(r)
	case "decode":
		return decode(r)
	case "repair":
		return repair(r)
	}
	return answer{}, fmt.Errorf("unknown operation %q", r.Op)
}

func (s *service) call(r request) shape.Call {
	return shape.Call{
		Server: s.server, Tool: r.Tool, Arguments: r.arguments, Description: r.Description,
		ID: r.CallID, Owner: r.Owner, Client: profile.Find(r.Client).ID, Recall: s.recall,
	}
}

func (s *service) shape(ctx context.Context, r request, apply func(context.Context, shape.Call, []byte) shape.Outcome) answer {
	ctx, courier := withCourier(ctx, r)
	if r.body == nil {
		r.body = []byte{} // an outcome with no input is an answer of the shaper's own
	}
	o := apply(ctx, s.call(r), r.body)
	s.record(r, o, r.Op == "text")
	a := passOn(o)
	a.Handle, a.held = courier.newHandle, courier.newEntry
	return a
}

func passOn(o shape.Outcome) answer {
	a := answer{Same: !o.Changed(), Warnings: o.Warnings}
	if o.Err != nil {
		a.Warnings = append(a.Warnings, fmt.Sprintf("%s went on as it was: %v", cmp.Or(o.Call.Tool, "a result"), o.Err))
	}
	if !a.Same {
		a.body = o.Output
	}
	return a
}

// intercept gives an answer as text, which every framework can take.
func (s *service) intercept(ctx context.Context, r request) (answer, error) {
	ctx, courier := withCourier(ctx, r)
	arguments, o := s.shaper.Intercept(ctx, s.call(r))
	switch {
	case o == nil && bytes.Equal(arguments, r.arguments):
		return answer{Same: true}, nil
	case o == nil:
		return answer{arguments: arguments}, nil
	case courier.missing != "":
		return answer{Need: courier.missing}, nil
	}
	s.record(r, *o, s.recall == shape.ByShell)
	a := answer{Answered: true, IsError: o.Err != nil, Warnings: o.Warnings, body: o.Output, Handle: courier.newHandle, held: courier.newEntry}
	if s.recall != shape.ByShell {
		result, err := engine.Parse(o.Output)
		if err != nil {
			return a, err
		}
		a.body, a.IsError = finder.Join(result.Texts()), result.IsError()
	}
	return a, nil
}

func (s *service) record(r request, o shape.Outcome, isText bool) {
	if len(s.collector.Recorders) == 0 {
		return
	}
	latency := time.Duration(r.Seconds * float64(time.Second))
	seen := meter.Observation{Outcome: o, IsText: isText, Session: r.Session, ClientName: r.Client, Start: time.Now().Add(-latency), Latency: latency}
	if r.CallID != "" {
		// Some frameworks shape the whole conversation again on each turn.
		seen.ID = meter.IDOf(s.server, r.Owner, r.Session, r.Tool, r.CallID, string(r.arguments), string(r.body))
	}
	s.collector.AddCall(seen)
}
