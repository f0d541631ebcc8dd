package clients

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/inplace"
)

// Unwrap plans to undo all that Wrap did in a scope. It changes nothing.
func Unwrap(scope Scope) (*Plan, error) {
	r, err := loadReceipt(scope.Places)
	if err != nil {
		return nil, err
	}
	files, err := scope.files(r)
	return newPlan(scope.Places, r, files, scope.unwrapFile), err
}

func (p Places) unwrapFile(c *Change) error {
	remaining := make(map[string]serverNote)
	err := c.edit(func(doc *inplace.Document) error {
		for _, s := range c.servers(doc) {
			if !IsProxy(s.line()) {
				continue
			}
			action, detail := unwrap(s, c.note)
			c.Steps = append(c.Steps, Step{s.title(p), action, detail})
			if note, noted := c.note.on(s); noted && action == LeftAlone {
				remaining[s.id()] = note
			}
		}
		return nil
	})
	if c.hasServers {
		c.note.Servers = remaining
	}
	if err == nil && c.hasHook {
		err = removeHook(c)
	}
	if err == nil {
		_, err = c.parse(c.after) // so that a fault of ours costs the user nothing
	}
	return err
}

func unwrap(s server, note *fileNote) (Action, string) {
	if !s.isOurs(note) {
		return LeftAlone, byHand
	}
	noted, _ := note.on(s)
	target, ours := s.target(), s.args.Children
	shown := target.Text
	isRemote := target == s.flagValue("--url")
	if isRemote {
		if obstacle := makeRemote(s, noted.Spellings); obstacle != "" {
			return LeftAlone, obstacle
		}
		shown = "its URL"
	} else {
		ours = ours[:slices.Index(ours, target)+1]
	}
	s.doc.Replace(s.command, s.doc.Source(target))
	switch {
	case !isRemote && (len(ours) < len(s.args.Children) || s.doc.HasComments(s.args)):
		s.doc.Remove(ours...)
	case noted.NoArgs == "":
		s.doc.Remove(s.args)
	default:
		s.doc.Replace(s.args, noted.NoArgs) // the client may have laid the list out anew
	}
	return Unwrapped, "back to " + shown
}
