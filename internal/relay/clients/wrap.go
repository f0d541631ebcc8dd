package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/inplace"
)

// Options say what to put in the settings.
type Options struct {
	Program       string // tokpare's full path, since clients often set a short PATH
	Policy, Store string // if empty, an entry that is already wrapped keeps its own
	Labels        string // likewise; as in user=ann,host=desk
	Hooks         bool

	// AllRemote also wraps the remote servers to which the client may have signed in.
	AllRemote bool
	Names     remedy.Names
}

// settings returns each flag that the options set, with its value.
func (o Options) settings() (flags [][2]string) {
	for _, flag := range [][2]string{{"--policy", o.Policy}, {"--db", o.Store}, {"--label", o.Labels}} {
		if flag[1] != "" {
			flags = append(flags, flag)
		}
	}
	return flags
}

const byHand = "you have put it behind the proxy yourself"

type wrapper struct {
	Options
	Places
	names names
}

// Wrap plans to put the proxy before every server in a scope. It changes nothing.
func Wrap(scope Scope, opts Options) (*Plan, error) {
	r, err := loadReceipt(scope.Places)
	if err != nil {
		return nil, err
	}
	w := wrapper{opts, scope.Places, newNames()}
	everywhere, _ := Scope{Places: scope.Places}.files(r) // which fails only for a Config
	for _, f := range everywhere {
		if doc, err := f.load(); err == nil {
			for _, s := range f.servers(doc) {
				if name := s.flag("--name"); name != "" && IsProxy(s.line()) {
					w.names.give(s, name)
				}
			}
		}
	}
	// Another project's file is not ours to wrap again from here.
	files, err := scope.files(&receipt{})
	if !opts.Hooks {
		files = slices.DeleteFunc(files, func(f file) bool { return !f.hasServers })
	}
	return newPlan(scope.Places, r, files, w.edit), err
}

func (w wrapper) edit(c *Change) error {
	err := c.edit(func(doc *inplace.Document) error {
		for _, s := range c.servers(doc) {
			c.Steps = append(c.Steps, w.wrap(s, c.note))
		}
		return nil
	})
	if err == nil && w.Hooks && c.hasHook {
		err = w.installHook(c)
	}
	if err != nil {
		return err
	}
	// Read what will be written, so that a fault of ours costs the user nothing.
	return c.edit(func(doc *inplace.Document) error {
		for _, s := range c.servers(doc) {
			if s.isOurs(c.note) {
				note, _ := c.note.on(s)
				note.Name, note.Digest = s.flag("--name"), s.digest()
				c.note.Servers[s.id()] = note
			}
		}
		return nil
	})
}

func (w wrapper) wrap(s server, note *fileNote) Step {
	step := Step{Name: s.title(w.Places), Action: LeftAlone}
	if s.isOurs(note) {
		step.Action, step.Detail = w.refresh(s)
		return step
	}
	if step.Detail = w.obstacle(s); step.Detail != "" {
		return step
	}
	noted := serverNote{Name: w.names.of(s)}
	if s.args != nil {
		noted.NoArgs = cmp.Or(s.doc.EmptySource(s.args), "[]")
	}
	flags := append(slices.Clone(signature), noted.Name)
	for _, flag := range w.settings() {
		flags = append(flags, flag[:]...)
	}
	program, shown := s.command, "…"
	if program == nil {
		program, noted.Spellings = s.address(), make(map[string]string)
		flags = append(flags, makeLocal(s, noted.Spellings)...)
	} else {
		flags, shown = append(flags, "--"), program.Text
		if len(s.args.Elements()) > 0 {
			shown += " …" // arguments may hold secrets
		}
	}
	args := append(quoteAll(flags), s.doc.Source(program))
	s.doc.Replace(program, inplace.Quote(w.Program))
	if s.args != nil {
		s.doc.Prepend(s.args, args...)
	} else {
		s.doc.AddAfter(program, "args", inplace.List(args...))
	}
	note.Servers[s.id()] = noted
	step.Action, step.Detail = Wrapped, "tokpare "+shellLine(flags)+" "+shown
	return step
}

func quoteAll(texts []string) []string {
	sources := make([]string, len(texts))
	for i, text := range texts {
		sources[i] = inplace.Quote(text)
	}
	return sources
}

// obstacle says why an entry would not work behind the proxy, or is empty.
func (w wrapper) obstacle(s server) string {
	program := s.command.Str()
	isString := func(n *inplace.Node) bool { return n.Kind == inplace.String }
	switch {
	case IsProxy(s.line()):
		return byHand
	case s.Parent.Get(s.Key) != s.Node:
		return "a later entry has the same key, and the client reads only that one"
	case s.command == nil && s.address() != nil:
		return w.remoteObstacle(s)
	case s.command == nil:
		return "it has no command or URL; the client or an extension starts it"
	case !isString(s.command) || program == "":
		return "its command is not the name of a program"
	case s.args != nil && !s.args.Is(inplace.Array):
		return "its args are not a list"
	case s.address() != nil:
		return "it has both a command and a URL"
	case !strings.EqualFold(cmp.Or(s.Get("type").Str(), "stdio"), "stdio"):
		return fmt.Sprintf("it has a command, but its type is %q", s.Get("type").Str())
	case s.Get("remote").Str() == "true" || cmp.Or(s.Get("environment_id").Str(), s.Get("experimental_environment").Str(), "local") != "local":
		return "it runs on another machine"
	case strings.HasPrefix(program, "~"):
		return "only the client knows what ~ means in its command; give the full path"
	case holdsArguments(program):
		return "its command holds arguments, which only the client splits; move them to args"
	}
	return ""
}

// holdsArguments tells "npx -y server" from "C:\Program Files\server.exe".
func holdsArguments(command string) bool {
	first, rest, hasSpace := strings.Cut(command, " ")
	return hasSpace && !exists(command) && (!strings.ContainsAny(first, `/\$`) || exists(first) || strings.HasPrefix(rest, "-"))
}

// refresh brings a wrapped entry up to the options, and to where tokpare now is.
func (w wrapper) refresh(s server) (Action, string) {
	var changes []string
	if program := s.command.Text; program != w.Program && filepath.IsAbs(program) {
		s.doc.Replace(s.command, inplace.Quote(w.Program))
		changes = append(changes, w.Program)
	}
	for _, flag := range w.settings() {
		switch value := s.flagValue(flag[0]); {
		case value == nil:
			s.doc.InsertBefore(s.args.Children[len(signature)+1], quoteAll(flag[:])...)
		case value.Text != flag[1]:
			s.doc.Replace(value, inplace.Quote(flag[1]))
		default:
			continue
		}
		changes = append(changes, flag[:]...)
	}
	if len(changes) == 0 {
		return Unchanged, "already wrapped"
	}
	return Updated, "now with " + shellLine(changes)
}
