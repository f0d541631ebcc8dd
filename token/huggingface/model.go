package huggingface

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/split"
)

// checkModel refuses what is not plain BPE.
func checkModel(model tape.Value) error {
	if !model.Is(tape.Object) {
		return errors.New(`it has no "model"; use the model's tokenizer.json, not its tokenizer_config.json or vocab.json`)
	}
	kind := model.Get("type").Str()
	switch { // Old files leave the type out.
	case kind != "":
	case model.Get("max_input_chars_per_word").Exists():
		kind = "WordPiece"
	case model.Get("vocab").Is(tape.Array):
		kind = "Unigram"
	default:
		kind = "BPE"
	}
	if kind != "BPE" {
		return unsupported(model, "the model type %s", kind)
	}
	if v := model.Get("dropout"); v.Is(tape.Number) && !tape.SameNumber(v.Text(), []byte("0")) {
		return unsupported(model, "dropout")
	}
	for _, key := range []string{"continuing_subword_prefix", "end_of_word_suffix"} {
		if affix := model.Get(key).Str(); affix != "" {
			return unsupported(model, "%s %q", key, affix)
		}
	}
	if !model.Get("vocab").Is(tape.Object) || !model.Get("merges").Is(tape.Array) {
		return damaged(model, `it needs an object "vocab" and a list "merges"`)
	}
	return nil
}

// A modelReader turns the member "model" into a bpe.Definition.
type modelReader struct {
	model tape.Value
	ids   []bpe.ID // by the KeyID of the token's spelling: the document is the dictionary
	def   bpe.Definition
}

func readModel(model tape.Value, rules *rules) (split.Splitter, *bpe.Vocabulary, error) {
	m := modelReader{model: model}
	if err := m.readIDs(); err != nil {
		return nil, nil, err
	}
	read := m.readByteFallback
	if rules.byteLevel {
		read = m.readByteLevel
	}
	splitter, err := read(rules)
	if err != nil {
		return nil, nil, err
	}
	vocabulary, err := bpe.Compile(m.def)
	return splitter, vocabulary, err
}

func (m *modelReader) readIDs() error {
	m.ids = make([]bpe.ID, m.model.Doc().KeyCount())
	for i := range m.ids {
		m.ids[i] = bpe.None
	}
	for entry := range m.model.Get("vocab").Children() {
		if !entry.Is(tape.Number) {
			return damaged(entry, "the ID is not a number")
		}
		id, err := strconv.ParseUint(string(entry.Text()), 10, 32)
		if err != nil || id >= uint64(bpe.None) {
			return damaged(entry, "the ID is not a whole number from 0 to %d", bpe.None-1)
		}
		m.ids[entry.KeyID()] = bpe.ID(id)
	}
	return nil
}

// id returns the token with the given spelling, or bpe.None.
func (m *modelReader) id(spelling []byte) bpe.ID {
	if key, ok := m.model.Doc().Lookup(string(spelling)); ok {
		return m.ids[key]
	}
	return bpe.None
}

// readMerges reads merges in either of their forms, "a b" and ["a","b"], and
// shows each to visit.
func (m *modelReader) readMerges(visit func(left, right []byte)) error {
	merges := m.model.Get("merges")
	m.def.Merges = make([]bpe.Merge, 0, merges.Len())
	var joined []byte
	for entry := range merges.Children() {
		var left, right []byte
		switch {
		case entry.Is(tape.String) && bytes.HasPrefix(entry.Text(), []byte("#version")):
			continue
		case entry.Is(tape.String):
			left, right, _ = bytes.Cut(entry.Text(), []byte(" "))
		case entry.Len() == 2 && entry.At(0).Is(tape.String) && entry.At(1).Is(tape.String):
			left, right = entry.At(0).Text(), entry.At(1).Text()
		}
		if len(left) == 0 || len(right) == 0 {
			return damaged(entry, "it is not a pair of tokens")
		}
		joined = append(append(joined[:0], left...), right...)
		merge := bpe.Merge{Left: m.id(left), Right: m.id(right), Result: m.id(joined)}
		if max(merge.Left, merge.Right, merge.Result) == bpe.None {
			return damaged(entry, "the vocabulary lacks %s, %s or the two joined", tape.Excerpt(left), tape.Excerpt(right))
		}
		m.def.Merges = append(m.def.Merges, merge)
		visit(left, right)
	}
	return nil
}

// readByteLevel reads a vocabulary that spells each byte as a printable character.
func (m *modelReader) readByteLevel(rules *rules) (split.Splitter, error) {
	if rules.splitter() == nil {
		return nil, unsupported(m.model, "ByteLevel without a splitting rule")
	}
	hasFallback := isSet(m.model.Get("unk_token")) || flag(m.model, "byte_fallback", false)
	byteOf := make(map[rune]byte)
	for b, r := range byteSpellings() {
		byteOf[r] = byte(b)
		// With no fallback the library drops a byte that has no token, and so do we.
		if m.def.Bytes[b] = m.id([]byte(string(r))); m.def.Bytes[b] == bpe.None && hasFallback && bpe.InUTF8(byte(b)) {
			return nil, unsupported(m.model, "a byte-level vocabulary that lacks the byte 0x%02X", b)
		}
	}
	for entry := range m.model.Get("vocab").Children() {
		if word := unspell(entry.Key(), byteOf); len(word) > 0 {
			m.def.Spellings = append(m.def.Spellings, word)
		}
	}
	if flag(m.model, "ignore_merges", false) {
		m.def.Words = m.def.Spellings
	}
	return rules.splitter(), m.readMerges(func(_, _ []byte) {})
}

// byteSpellings returns GPT-2's character for each byte: itself if that is
// visible in Latin-1, and otherwise the next from U+0100 on.
func byteSpellings() (spellings [256]rune) {
	next := rune(0x100)
	for b := range rune(256) {
		spellings[b] = b
		if b <= ' ' || 0x7f <= b && b <= 0xa0 || b == 0xad {
			spellings[b] = next
			next++
		}
	}
	return spellings
}

// unspell returns the bytes that a token spells, or nil if no text can spell it.
func unspell(spelling []byte, byteOf map[rune]byte) []byte {
	word := make([]byte, 0, len(spelling))
	for _, r := range string(spelling) {
		b, ok := byteOf[r]
		if !ok {
			return nil
		}
		word = append(word, b)
	}
	return word
}

// readByteFallback reads a vocabulary of characters, which has tokens such as
// <0xE4> for the bytes of those that it lacks.
func (m *modelReader) readByteFallback(rules *rules) (split.Splitter, error) {
	switch {
	case !flag(m.model, "byte_fallback", false):
		return nil, unsupported(m.model, "BPE with neither a ByteLevel pre-tokenizer nor byte_fallback")
	case flag(m.model, "ignore_merges", false):
		return nil, unsupported(m.model, "byte_fallback with ignore_merges")
	case rules.splitter() != nil:
		return nil, unsupported(m.model, "byte_fallback with a splitting rule")
	case rules.prefix.first && !rules.marksSpace:
		return nil, unsupported(m.model, "prepending %q without replacing spaces by it", spaceMark)
	}
	if err := m.readCharacters(rules.marksSpace); err != nil {
		return nil, err
	}
	var junctions split.Junctions
	var mergesBytes bool
	err := m.readMerges(func(left, right []byte) {
		mergesBytes = mergesBytes || isByteToken(left) || isByteToken(right)
		last, first := left[len(left)-1], right[0]
		lastOrSpace, firstOrSpace := last, first
		if bytes.HasSuffix(left, []byte(spaceMark)) {
			lastOrSpace = ' '
		}
		if bytes.HasPrefix(right, []byte(spaceMark)) {
			firstOrSpace = ' '
		}
		junctions.Join(last, first)
		junctions.Join(last, firstOrSpace)
		junctions.Join(lastOrSpace, first)
		junctions.Join(lastOrSpace, firstOrSpace)
	})
	if mergesBytes {
		return nil, unsupported(m.model, "merging the tokens of byte_fallback")
	}
	return junctions.Splitter(), err
}

func isByteToken(spelling []byte) bool {
	return len(spelling) == len("<0x00>") && bytes.HasPrefix(spelling, []byte("<0x")) && spelling[5] == '>'
}

// readCharacters finds the token that each character starts as. Giving a space
// the token of spaceMark saves rewriting the text.
func (m *modelReader) readCharacters(marksSpace bool) error {
	for b := range m.def.Bytes {
		m.def.Bytes[b] = m.id(fmt.Appendf(nil, "<0x%02X>", b))
	}
	m.def.Characters = make(map[rune]bpe.ID)
	for entry := range m.model.Get("vocab").Children() {
		switch r, size := utf8.DecodeRune(entry.Key()); {
		case size != len(entry.Key()) || size == 0:
		case r < utf8.RuneSelf:
			m.def.Bytes[r] = m.ids[entry.KeyID()]
		default:
			m.def.Characters[r] = m.ids[entry.KeyID()]
		}
	}
	if marksSpace {
		m.def.Bytes[' '] = m.id([]byte(spaceMark))
	}
	for b, id := range m.def.Bytes {
		if id == bpe.None && bpe.InUTF8(byte(b)) {
			return unsupported(m.model, "byte_fallback with no token for the byte 0x%02X", b)
		}
	}
	return nil
}
