package calllog

import (
	"hash/maphash"
	"strconv"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

// uniqueLength is the length from which an ID is taken to be random. Shorter
// ones, such as call_0, start again in each conversation.
const uniqueLength = 16

// identity tells a repeat within one run.
func (r *Reader) identity(e *Entry) uint64 {
	var h maphash.Hash
	h.SetSeed(r.seed)
	_, _ = h.WriteString(e.id + "\x00" + e.Tool) // a Hash never fails
	if len(e.id) < uniqueLength {
		_, _ = h.WriteString("\x00" + e.Server + "\x00")
		_, _ = h.Write(e.text)
		_, _ = h.Write(e.result)
	}
	return h.Sum64()
}

// lastingID tells a repeat in any later run, also in a log that has since grown
// or been renamed. A call with no ID is known by its content and time. With no
// time either, it is known by all such calls before it in its file.
func (r *Reader) lastingID(e *Entry) string {
	if len(e.id) >= uniqueLength {
		return meter.IDOf(e.id, e.Tool)
	}
	content := meter.IDOf(e.id, e.Tool, e.Server, string(e.text), string(e.result), e.Labels.String())
	if e.id != "" {
		return content
	}
	if e.Session != r.hash(r.name) {
		content += strconv.FormatUint(e.Session, 16)
	}
	if e.Time.IsZero() {
		r.lastID = meter.IDOf(content, r.lastID)
		return r.lastID
	}
	content += " " + strconv.FormatInt(e.Time.UnixMicro(), 10)
	twins, _ := r.twins.get(content)
	r.twins.put(content, twins+1)
	return meter.IDOf(content, strconv.Itoa(twins))
}
