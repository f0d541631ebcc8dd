package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/tokpare/tokpare/internal/data/inplace"
)

// A hookFile says how an agent is told to run a program after each tool.
type hookFile struct {
	path           func(Places) string
	event, matcher string
	timeout        int    // in the agent's own unit
	isFlat         bool   // the event lists commands, not groups of them
	template       string // of a new file
	does           string // for the user
}

const hookTitle = "(hook)"

func (h *hookFile) blank() string { return cmp.Or(h.template, "{}\n") }

func (h *hookFile) entry(command string) string {
	run := fmt.Sprintf(`"command":%s,"timeout":%d`, inplace.Quote(command), h.timeout)
	if h.isFlat {
		return "{" + run + "}"
	}
	return fmt.Sprintf(`{"matcher":%s,"hooks":[{"type":"command",%s}]}`, inplace.Quote(h.matcher), run)
}

func shellLine(words []string) string { return shellquote.Join(words...) }

// findHook returns the object that runs "tokpare hook", and the words of its command.
// Other programs have a command of that name too.
func (c *Client) findHook(doc *inplace.Document, note *fileNote) (*inplace.Node, []string) {
	isOurs := func(program string) bool {
		return isTokpare(program) || note.Hook != nil && program == note.Hook.Program
	}
	for _, group := range doc.Root.Get("hooks", c.hookFile.event).Elements() {
		for _, hook := range append([]*inplace.Node{group}, group.Get("hooks").Elements()...) {
			words, _ := shellquote.Split(hook.Get("command").Str())
			words = append(words, hook.Get("args").Strings()...)
			if i := slices.Index(words, "hook"); i > 0 && i+1 < len(words) && words[i+1] == c.ID && isOurs(words[i-1]) {
				return hook, words
			}
		}
	}
	return nil, nil
}

// isOurHook tells a hook that was installed here from one that a person wrote.
func (c *Change) isOurHook(hook *inplace.Node, words []string) bool {
	spec := c.client.hookFile
	looksOurs := filepath.IsAbs(words[0]) && hook.Get("timeout").Str() == strconv.Itoa(spec.timeout) &&
		hook.Parent.Parent.Get("matcher").Str() == spec.matcher
	return words[1] == "hook" && hook.Get("args") == nil && (c.note.Hook != nil || looksOurs)
}

const hookByHand = "you have installed it yourself"

// hookLine returns the command that the options ask for, keeping an earlier one's other flags.
func (w wrapper) hookLine(client *Client, earlier []string) []string {
	words := []string{filepath.ToSlash(w.Program), "hook", client.ID}
	words = append(words, earlier[min(len(earlier), len(words)):]...)
	for _, flag := range w.settings() {
		if i := slices.Index(words[:len(words)-1], flag[0]); i >= 0 {
			words[i+1] = flag[1]
		} else {
			words = append(words, flag[:]...)
		}
	}
	if w.Policy != "" && !slices.Contains(words, "--auto") {
		words = append(words, "--auto") // as the proxy has
	}
	return words
}

func (w wrapper) installHook(c *Change) error {
	spec, note := c.client.hookFile, &hookNote{File: c.before == nil, Folder: !exists(filepath.Dir(c.path))}
	if inplace.IsBlank(c.after) {
		note.Blank, c.after = new(string(c.after)), []byte(spec.blank())
	}
	return c.edit(func(doc *inplace.Document) error {
		hook, earlier := c.client.findHook(doc, c.note)
		words := w.hookLine(c.client, earlier)
		shown := "tokpare " + shellLine(words[1:])
		switch {
		case hook != nil && !c.isOurHook(hook, earlier):
			c.Steps = append(c.Steps, Step{hookTitle, LeftAlone, hookByHand})
			return nil
		case slices.Equal(words, earlier):
			c.Steps = append(c.Steps, Step{hookTitle, Unchanged, "already installed"})
			return nil
		case hook != nil:
			c.Steps = append(c.Steps, Step{hookTitle, Updated, shown})
			c.note.Hook = new(*cmp.Or(c.note.Hook, unnoted()))
			c.note.Hook.Program = words[0]
			doc.Replace(hook.Get("command"), inplace.Quote(shellLine(words)))
			return nil
		}
		entry := spec.entry(shellLine(words))
		container, key, kind := doc.Root.Get("hooks", spec.event), "", inplace.Array
		if container == nil {
			container, key, kind, entry, note.Made = doc.Root.Get("hooks"), spec.event, inplace.Object, "["+entry+"]", 1
		}
		if container == nil {
			container, key, entry, note.Made = doc.Root, "hooks", "{"+inplace.Quote(spec.event)+":"+entry+"}", 2
		}
		if container.Kind != kind {
			c.Steps = append(c.Steps, Step{hookTitle, LeftAlone, strings.Join(container.Path(), ".") + " is not in the form that the agent documents"})
			return nil
		}
		note.Program, note.Empty = words[0], doc.EmptySource(container)
		c.Steps, c.note.Hook = append(c.Steps, Step{hookTitle, Installed, shown + ", which " + spec.does}), note
		return doc.AppendJSON(container, key, []byte(entry))
	})
}

func removeHook(c *Change) error {
	note := cmp.Or(c.note.Hook, unnoted())
	defer func() { c.note.Hook = nil }()
	err := c.edit(func(doc *inplace.Document) error {
		hook, words := c.client.findHook(doc, c.note)
		if hook == nil {
			return nil
		} else if !c.isOurHook(hook, words) {
			c.Steps = append(c.Steps, Step{hookTitle, LeftAlone, hookByHand})
			return nil
		}
		isAlone := func(n *inplace.Node) bool { return len(n.Parent.Children) == 1 && !doc.HasComments(n.Parent) }
		list := doc.Root.Get("hooks", c.client.hookFile.event)
		if hook.Parent != list && isAlone(hook) {
			hook = hook.Parent.Parent // its group
		}
		for made, inList := note.Made, hook.Parent == list; inList && made > 0 && isAlone(hook); made-- {
			hook = hook.Parent
		}
		if source := doc.Source(hook.Parent); isAlone(hook) {
			empty := source[:1] + source[len(source)-1:]
			if strings.HasPrefix(note.Empty, source[:1]) {
				empty = note.Empty
			}
			doc.Replace(hook.Parent, empty)
		} else {
			doc.Remove(hook)
		}
		c.Steps = append(c.Steps, Step{hookTitle, Removed, "tokpare " + shellLine(words[1:])})
		return nil
	})
	if note.Blank != nil && string(c.after) == c.client.hookFile.blank() {
		c.after, c.removesFolder = []byte(*note.Blank), note.Folder
		if note.File {
			c.after = nil
		}
	}
	return err
}
