package clients

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/inplace"
)

// A server is one entry of a client's settings.
type server struct {
	*inplace.Node
	client  *Client
	doc     *inplace.Document
	project string // the folder that it is for, if any

	command, args, env *inplace.Node
}

// servers returns a file's entries, in order.
func (f file) servers(doc *inplace.Document) (servers []server) {
	add := func(list *inplace.Node, project string) {
		for _, entry := range list.Members() {
			s := server{Node: entry, client: f.client, doc: doc, project: project}
			s.command, s.args, s.env = entry.Get("command"), entry.Get("args"), entry.Get("env")
			if nested := s.command; nested.Is(inplace.Object) { // as Zed once had it
				s.command, s.args, s.env = nested.Get("path"), nested.Get("args"), nested.Get("env")
			}
			servers = append(servers, s)
		}
	}
	if !f.hasServers {
		return nil
	}
	for _, key := range f.client.keys {
		add(doc.Root.Get(key), f.project)
	}
	// This is where Claude Code puts a server unless it is told otherwise.
	for _, project := range doc.Root.Get("projects").Members() {
		add(project.Get(usualKey), project.Key)
	}
	return servers
}

func (s server) id() string { return strings.Join(s.Path(), "/") }

// title tells apart the entries of one file.
func (s server) title(p Places) string {
	if s.Parent.Parent.Parent != nil {
		return fmt.Sprintf("%s in %s", s.Key, p.short(s.project))
	}
	return s.Key
}

// signature starts the arguments of every entry that was wrapped here.
var signature = []string{"proxy", "--auto", "--name"}

func isTokpare(program string) bool {
	return strings.HasPrefix(strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:]), "tokpare")
}

// IsProxy reports whether a command line runs the proxy, whoever wrote it and
// whatever launches it.
func IsProxy(line []string) bool {
	i := slices.Index(line, "proxy")
	return i > 0 && (isTokpare(line[i-1]) || isSigned(line[1:]))
}

func isSigned(args []string) bool {
	return len(args) > len(signature) && slices.Equal(args[:len(signature)], signature)
}

func (s server) line() []string { return append([]string{s.command.Str()}, s.args.Strings()...) }

// isOurs reports whether an entry was wrapped here. One that a person wrote in the
// same words will have named the program without its folder.
func (s server) isOurs(note *fileNote) bool {
	if !isSigned(s.args.Strings()) || s.target() == nil {
		return false
	}
	_, noted := note.on(s)
	return noted || filepath.IsAbs(s.command.Str())
}

// flags returns the proxy's own arguments, up to any "--".
func (s server) flags() []*inplace.Node {
	if i := slices.Index(s.args.Strings(), "--"); i >= 0 {
		return s.args.Children[:i]
	}
	return s.args.Elements()
}

// flagValue returns the argument after one of the proxy's flags.
func (s server) flagValue(name string) *inplace.Node {
	flags := s.flags()
	for i := 1; i < len(flags); i++ {
		if flags[i-1].Text == name {
			return flags[i]
		}
	}
	return nil
}

func (s server) flag(name string) string { return s.flagValue(name).Str() }

// target returns the argument of the proxy that is the server's program, or its URL.
func (s server) target() *inplace.Node {
	if i := len(s.flags()) + 1; i < len(s.args.Elements()) {
		return s.args.Children[i]
	}
	return s.flagValue("--url")
}

// address returns the member that gives a remote server's URL.
func (s server) address() *inplace.Node {
	for _, key := range slices.Concat(s.client.urlKeys, other.urlKeys) {
		if url := s.Get(key); url.Is(inplace.String) {
			return url
		}
	}
	return nil
}

// inner returns what the entry runs or reaches, whether it is wrapped or not.
func (s server) inner() []string {
	switch line := s.line(); {
	case s.command == nil:
		return []string{s.address().Str()}
	case !IsProxy(line):
		return line
	case s.flagValue("--url") != nil:
		return []string{s.flag("--url")}
	default:
		return line[min(len(s.flags())+2, len(line)):]
	}
}

// digest stands for all that decides what starting the entry does.
func (s server) digest() string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q %q", s.line(), s.Get("cwd").Str())
	for _, variable := range s.env.Members() {
		_, _ = fmt.Fprintf(sum, " %q=%q", variable.Key, variable.Text)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// names gives each server a name of its own, under which it is recorded and a
// policy finds it. One server has the same name in every client.
type names struct {
	taken    map[string]bool
	given    map[[2]string]string // by key, and what the entry runs
	namesake map[string]int       // how many servers with a key found its name taken
}

func newNames() names {
	return names{make(map[string]bool), make(map[[2]string]string), make(map[string]int)}
}

func (s server) identity() [2]string { return [2]string{s.Key, strings.Join(s.inner(), "\x00")} }

func (n names) give(s server, name string) { n.taken[name], n.given[s.identity()] = true, name }

func (n names) of(s server) string {
	if name, found := n.given[s.identity()]; found {
		return name
	}
	name, qualified := cmp.Or(s.Key, s.client.ID), s.Key+"-"+s.client.ID
	for n.taken[name] {
		n.namesake[qualified]++
		if name = qualified; n.namesake[qualified] > 1 {
			name = fmt.Sprintf("%s-%d", qualified, n.namesake[qualified])
		}
	}
	n.give(s, name)
	return name
}
