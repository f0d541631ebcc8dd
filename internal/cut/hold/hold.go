// Package hold keeps what a rule left out, under a handle, so that an agent can
// get it back.
package hold

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"strings"
)

// HandleLength gives a handle 80 bits. Where clients cannot be told apart,
// knowing one is all that shows a right to its result.
const HandleLength = 16

// ErrUnknown is the error for a handle that is not, or not for this owner, in the cache.
var ErrUnknown = errors.New("this handle has expired or is unknown; call the original tool again for a new one")

// Cache is [shape.Cache].
type Cache interface {
	Put(ctx context.Context, handle string, entry []byte) error
	Get(ctx context.Context, handle string) ([]byte, error)
}

// An Entry is all that is needed to answer for a handle, in any process.
type Entry struct {
	Server, Tool string
	Rule         string   // the policy's, as JSON
	Paging       string   // the rule as it applies to these texts
	Texts        [][]byte // the result's, as the tool gave them
}

// A Vault makes handles, and redeems them for their owners only.
type Vault struct {
	Cache Cache
	Key   []byte
}

// Put stores an entry, and returns its handle: a keyed hash of owner and entry.
func (v Vault) Put(ctx context.Context, owner string, e Entry) (string, error) {
	data := e.encode()
	handle := v.handle(owner, data)
	return handle, v.Cache.Put(ctx, handle, data)
}

// Get returns a handle's entry. Hashing it again shows both whose it is and that
// it is whole, so a cache need know nothing of owners.
func (v Vault) Get(ctx context.Context, owner, handle string) (Entry, error) {
	if !IsHandle(handle) {
		return Entry{}, ErrUnknown
	}
	data, err := v.Cache.Get(ctx, handle)
	if err != nil {
		return Entry{}, err
	} else if !hmac.Equal([]byte(v.handle(owner, data)), []byte(handle)) {
		return Entry{}, ErrUnknown
	}
	return decode(data)
}

const alphabet = "abcdefghijklmnopqrstuvwxyz234567"

// IsHandle reports whether a text has the form of a handle, and so is safe as a file's name.
func IsHandle(text string) bool {
	return len(text) == HandleLength && strings.Trim(text, alphabet) == ""
}

func (v Vault) handle(owner string, data []byte) string {
	mac := hmac.New(sha256.New, v.Key)
	mac.Write(appendField(nil, []byte(owner)))
	mac.Write(data)
	return base32.NewEncoding(alphabet).EncodeToString(mac.Sum(nil))[:HandleLength]
}

// magic starts an entry, and names the version of its layout: fields, each behind its length.
const magic = "tokpare held 1\n"

func (e Entry) encode() []byte {
	fields, size := append([][]byte{[]byte(e.Server), []byte(e.Tool), []byte(e.Rule), []byte(e.Paging)}, e.Texts...), len(magic)
	for _, field := range fields {
		size += binary.MaxVarintLen32 + len(field)
	}
	data := append(make([]byte, 0, size), magic...)
	for _, field := range fields {
		data = appendField(data, field)
	}
	return data
}

func appendField(data, field []byte) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func decode(data []byte) (Entry, error) {
	var fields [][]byte
	data, ok := bytes.CutPrefix(data, []byte(magic))
	for ok && len(data) > 0 {
		size, n := binary.Uvarint(data)
		if ok = n > 0 && size <= uint64(len(data)-n); ok {
			end := n + int(size)
			fields, data = append(fields, data[n:end:end]), data[end:]
		}
	}
	if !ok || len(fields) < 4 {
		return Entry{}, ErrUnknown
	}
	return Entry{Server: string(fields[0]), Tool: string(fields[1]), Rule: string(fields[2]), Paging: string(fields[3]), Texts: fields[4:]}, nil
}
