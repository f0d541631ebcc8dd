package clients

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// Status is what is wrapped, whether it works, and what it has saved.
type Status struct {
	Servers []*Entry `json:"servers"`
	Hooks   []*Entry `json:"hooks"`
	Total   Saving   `json:"total"`
	Faults  []string `json:"faults"` // of files that could not be read

	places Places
	byName map[string][]*Entry
}

// An Entry is a server or a hook in one file.
type Entry struct {
	Client string `json:"client"`
	File   string `json:"file"`
	Server string `json:"server,omitempty"` // its key in the file
	Name   string `json:"name,omitempty"`   // under which it is recorded
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
	Saving

	client      *Client
	title, db   string
	own         meter.Filter       // by its labels, since a team's store has everyone's calls
	trial       *transport.Command // nil if it is not to be started
	definitions map[string]meter.Definition
}

// A Saving is in the tokens that the model is shown.
type Saving struct {
	Calls    int `json:"calls"`
	Unshaped int `json:"unshaped_tokens"`
	Saved    int `json:"saved_tokens"` // less any further pages that were asked for
	// DefinitionsSaved is for each request that lists the tools. A primer can make it negative.
	DefinitionsSaved int `json:"definition_tokens_saved"`
}

// HookName is the client's name in the record of a call that its hook saw.
func HookName(id string) string { return id + " hook" }

// Inspect reads the settings in a scope. It starts nothing.
func Inspect(scope Scope, opts Options) (*Status, error) {
	r, err := loadReceipt(scope.Places)
	if err != nil {
		return nil, err
	}
	files, err := scope.files(r)
	status := &Status{Servers: []*Entry{}, Hooks: []*Entry{}, Faults: []string{}, places: scope.Places, byName: make(map[string][]*Entry)}
	for _, f := range files {
		doc, err := f.load()
		if err != nil {
			status.Faults = append(status.Faults, err.Error())
			continue
		}
		note := r.noteOn(f)
		for _, s := range f.servers(doc) {
			e := wrapper{Options: opts, Places: scope.Places}.inspect(f, s, note)
			status.Servers, status.byName[e.Name] = append(status.Servers, e), append(status.byName[e.Name], e)
		}
		if !f.hasHook {
			continue
		}
		if hook, words := f.client.findHook(doc, note); hook != nil {
			status.Hooks = append(status.Hooks, inspectHook(f, words))
		}
	}
	delete(status.byName, "")
	return status, err
}

func (w wrapper) inspect(f file, s server, note *fileNote) *Entry {
	e := &Entry{Client: f.client.ID, File: f.path, Server: s.Key, State: Untried, client: f.client, title: s.title(w.Places)}
	if !IsProxy(s.line()) {
		e.State, e.Detail = NotWrapped, w.obstacle(s)
		return e
	}
	e.Name, e.db, e.definitions = s.flag("--name"), s.flag("--db"), make(map[string]meter.Definition)
	e.own = labelledAs(s.line()[:len(s.flags())+1])
	command, obstacle := s.trialCommand(w.Places)
	noted, _ := note.on(s)
	switch fault := missingFile(s.line()[:len(s.flags())+1]); {
	case fault != "":
		e.State, e.Detail = Fails, fault
	case f.project != "" && noted.Digest != s.digest():
		// Anyone may have written a project's file, and looking at it must not run what they chose.
		e.Detail = "it is a project's, and is not as it was when you wrapped it"
	case obstacle != "":
		e.Detail = obstacle
	default:
		e.trial = &command
	}
	return e
}

func inspectHook(f file, words []string) *Entry {
	e := &Entry{Client: f.client.ID, File: f.path, State: InPlace, Detail: missingFile(words), client: f.client, title: hookTitle}
	if e.Detail != "" {
		e.State = Fails
	}
	if i := slices.Index(words[:len(words)-1], "--db"); i >= 0 {
		e.db = words[i+1]
	}
	e.own = labelledAs(words)
	return e
}

// labelledAs returns a filter for what a command line records.
func labelledAs(words []string) (own meter.Filter) {
	for i := 1; i < len(words); i++ {
		if words[i-1] == "--label" {
			_ = own.Labels.Set(words[i]) // the command itself reports a bad one
		}
	}
	return own
}

// StartServers starts each wrapped server as its client would, and stops it once it answers.
func (s *Status) StartServers(ctx context.Context) {
	const atOnce = 8
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, e := range s.Servers {
		if e.trial != nil {
			group.Go(func() error {
				e.State, e.Detail = start(ctx, *e.trial)
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
}

// Stores returns those that the entries record in. The default one is "".
func (s *Status) Stores() (stores []string) {
	for _, e := range slices.Concat(s.Servers, s.Hooks) {
		if e.State != NotWrapped && !slices.Contains(stores, e.db) {
			stores = append(stores, e.db)
		}
	}
	return stores
}

// entryOf returns the entry that a measurement came from, or nil.
func (s *Status) entryOf(source meter.Source) *Entry {
	for _, hook := range s.Hooks {
		if source.Client == HookName(hook.Client) {
			return hook
		}
	}
	entries := s.byName[source.Server]
	if len(entries) == 0 || source.Client == HookName(source.Profile) {
		return nil
	}
	return entries[max(slices.IndexFunc(entries, func(e *Entry) bool { return e.Client == source.Profile }), 0)]
}

// Add counts what a store has recorded of the entries.
func (s *Status) Add(summary *meter.Summary) {
	for _, sum := range summary.Sums {
		if e := s.entryOf(sum.Source); e != nil && e.own.AdmitsSource(&sum.Source) && sum.Kind != harm.Script { // which no model is shown
			for _, saving := range []*Saving{&e.Saving, &s.Total} {
				saving.Calls += sum.Calls
				saving.Unshaped += sum.Unshaped
				saving.Saved += sum.Unshaped - sum.Seen
			}
		}
	}
	for _, d := range summary.Definitions {
		s.addDefinition(d)
	}
}

// addDefinition counts a tool's definition, in place of any that was added before.
func (s *Status) addDefinition(d meter.Definition) {
	e := s.entryOf(d.Source)
	if e == nil || !e.own.AdmitsSource(&d.Source) || e.definitions == nil {
		return
	}
	earlier := e.definitions[d.Tool]
	more := (d.Before.Tokens - d.After.Tokens) - (earlier.Before.Tokens - earlier.After.Tokens)
	e.definitions[d.Tool], e.DefinitionsSaved, s.Total.DefinitionsSaved = d, e.DefinitionsSaved+more, s.Total.DefinitionsSaved+more
}
