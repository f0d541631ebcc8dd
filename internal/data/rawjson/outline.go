package rawjson

// A Place is where one value is in a text. Its children follow it in an outline.
type Place struct {
	KeyStart, KeyEnd int32 // of a member's key, with its quotes
	Start, End       int32
	Next             int32 // the index of the first place after its descendants
}

// Outline returns the places of v and of all that is inside it, down to some depth, in
// one pass. Walking down with [Value.Children] reads a deep text once for each level.
// It is nil if the brackets do not match. The text must be under 2 GiB.
func (v Value) Outline(depth int) []Place {
	const usualBytes = 128 // for each value
	o := outliner{text: v, places: make([]Place, 0, len(v)/usualBytes+1)}
	if _, ok := o.value(Place{}, skipSpace(v, 0), depth); !ok {
		return nil
	}
	return o.places
}

type outliner struct {
	text   []byte
	places []Place
}

func (o *outliner) value(p Place, start, depth int) (end int, ok bool) {
	index := len(o.places)
	o.places = append(o.places, p)
	if depth > 0 && start < len(o.text) && (o.text[start] == '{' || o.text[start] == '[') {
		end, ok = o.children(start, depth-1)
	} else {
		end = valueEnd(o.text, start)
		ok = end > start
	}
	p.Start, p.End, p.Next = int32(start), int32(end), int32(len(o.places))
	o.places[index] = p
	return end, ok
}

func (o *outliner) children(start, depth int) (end int, ok bool) {
	is := func(i int, c byte) bool { return i < len(o.text) && o.text[i] == c }
	closer := o.text[start] + 2 // brackets are two apart in ASCII
	if i := skipSpace(o.text, start+1); is(i, closer) {
		return i + 1, true
	}
	for i := start; ; {
		var p Place
		if i = skipSpace(o.text, i+1); closer == '}' {
			keyEnd := valueEnd(o.text, i)
			colon := skipSpace(o.text, keyEnd)
			if !is(i, '"') || !is(colon, ':') {
				return 0, false
			}
			p.KeyStart, p.KeyEnd, i = int32(i), int32(keyEnd), skipSpace(o.text, colon+1)
		}
		if i, ok = o.value(p, i, depth); !ok {
			return 0, false
		} else if i = skipSpace(o.text, i); !is(i, ',') {
			return i + 1, is(i, closer)
		}
	}
}
