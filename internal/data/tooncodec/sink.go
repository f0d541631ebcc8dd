package tooncodec

import "github.com/tokpare/tokpare/internal/data/tape"

// output sends decoded values to a sink. The decoder has already interned each
// key and checked it for duplicates, so the two usual sinks are given keys in a
// form that spares them doing so again.
type output struct {
	sink    tape.Sink
	json    *tape.JSONWriter // the sink, if it is one
	compact *tape.JSONWriter // the sink, if it is one without indentation and no key can repeat
	builder *tape.Builder    // the sink, if it is one and no key can repeat
	keys    keyStack
}

// A key is in every form that a sink takes.
type key struct {
	name, quoted []byte
	built        tape.KeyID
}

// internName invalidates earlier IDs, as [keyStack.intern] does.
func (o *output) internName(name []byte, how spelling) tape.KeyID {
	id := o.keys.intern(name, how)
	if o.builder != nil {
		o.keys.known[id].built = o.builder.Intern(name)
	}
	return id
}

// load fills k in place; returning it would stall the processor on the copy.
func (o *output) load(k *key, id tape.KeyID) {
	k.name, k.quoted = o.keys.names.Key(id)
	k.built = o.keys.known[id].built
}

func (o *output) key(k *key) {
	switch {
	case o.json != nil:
		o.json.QuotedKey(k.quoted)
	case o.builder != nil:
		o.builder.UniqueKey(k.built)
	default:
		o.sink.Key(k.name)
	}
}

// otherMember sends a key and a scalar to any sink. Callers try
// [tape.JSONWriter.PlainMember] first, in line, as that call is the hottest.
func (o *output) otherMember(k *key, kind tape.Kind, text []byte) {
	if o.builder != nil {
		o.builder.Member(k.built, kind, text)
		return
	}
	o.key(k)
	o.sink.Scalar(kind, text)
}
