package shape

import (
	"maps"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// catalogBytes bounds the definitions that a Shaper remembers.
const catalogBytes = 32 << 20

// A catalog remembers definitions as servers gave them. Each owner has its own,
// since a server may list other tools for other users; what was listed with no
// owner is everyone's.
type catalog struct {
	mu      sync.RWMutex // over the shelves' contents
	shelves *lru.Map[shelfKey, *shelf]
}

type shelfKey struct{ owner, server string }

type shelf struct {
	tools map[string]rawjson.Value
	bytes int
}

func newCatalog() *catalog { return &catalog{shelves: lru.New[shelfKey, *shelf](catalogBytes)} }

// add notes some of a server's tools or, if there are no others, all of them.
func (c *catalog) add(call Call, definitions []rawjson.Value, noOthers bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := shelfKey{call.Owner, call.Server}
	s, found := c.shelves.Get(key)
	if !found || noOthers {
		s = &shelf{tools: make(map[string]rawjson.Value, len(definitions)), bytes: 1 + len(key.owner) + len(key.server)}
	}
	for _, definition := range definitions {
		name := definition.Get("name").Str()
		s.bytes += len(definition) - len(s.tools[name])
		s.tools[name] = slices.Clone(definition)
	}
	c.shelves.Put(key, s, s.bytes)
}

// get returns the definition of a call's tool, or nil.
func (c *catalog) get(call Call) rawjson.Value {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, owner := range []string{call.Owner, ""} {
		if s, found := c.shelves.Get(shelfKey{owner, call.Server}); found && s.tools[call.Tool] != nil {
			return s.tools[call.Tool]
		}
	}
	return nil
}

// names returns those of the tools that get would find, in order.
func (c *catalog) names(call Call) (names []string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, owner := range []string{call.Owner, ""} {
		if s, found := c.shelves.Get(shelfKey{owner, call.Server}); found {
			names = slices.AppendSeq(names, maps.Keys(s.tools))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
