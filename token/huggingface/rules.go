package huggingface

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/token/internal/split"
)

// spaceMark stands for a space in vocabularies that come from SentencePiece.
const spaceMark = "▁"

// rules are what a file's normalizer and pre_tokenizer come to.
type rules struct {
	nfc        bool
	marksSpace bool // a space and spaceMark are the same to the vocabulary
	prefix     prefix
	byteLevel  bool
	isolators  []split.Splitter
	words      split.Splitter // applies after the isolators
	exprs      []string       // of the isolators and words; empty for one that has none
}

// A prefix says which segments of ordinary text get a space in front.
type prefix struct {
	first    bool   // one at the start of the text
	later    bool   // one that follows an added token
	unlessIn string // but not one that starts with any of these characters
}

func readRules(root tape.Value) (*rules, error) {
	r := new(rules)
	if err := eachStep(root.Get("normalizer"), "normalizers", r.addNormalizer); err != nil {
		return nil, err
	}
	if err := eachStep(root.Get("pre_tokenizer"), "pretokenizers", r.addPreTokenizer); err != nil {
		return nil, err
	}
	return r, nil
}

// eachStep visits a step, or the steps of a Sequence, which has them under key.
func eachStep(step tape.Value, key string, visit func(step tape.Value, kind string) error) error {
	switch kind := step.Get("type").Str(); {
	case !isSet(step):
		return nil
	case kind == "":
		return damaged(step, `it has no "type"`)
	case kind != "Sequence":
		return visit(step, kind)
	case !step.Get(key).Is(tape.Array):
		return damaged(step, "the Sequence has no list %q", key)
	}
	for inner := range step.Get(key).Children() {
		if err := eachStep(inner, key, visit); err != nil {
			return err
		}
	}
	return nil
}

func (r *rules) addNormalizer(step tape.Value, kind string) error {
	switch {
	case kind == "NFC":
		r.nfc = true
	case kind == "Replace" && step.Get("pattern").Get("String").Str() == " " && step.Get("content").Str() == spaceMark:
		r.marksSpace = true
	case kind == "Prepend" && step.Get("prepend").Str() == spaceMark && !r.prefix.first:
		r.prefix = prefix{first: true, later: true}
	default:
		return unsupported(step, "the normalizer %s", describe(step))
	}
	return nil
}

func (r *rules) addPreTokenizer(step tape.Value, kind string) error {
	if r.byteLevel {
		return unsupported(step, "the pre-tokenizer %s after ByteLevel", kind)
	}
	switch {
	case kind == "Split":
		return r.addSplit(step)
	case kind == "ByteLevel":
		return r.addByteLevel(step)
	case kind == "Metaspace":
		return r.addMetaspace(step)
	case kind == "Digits" && flag(step, "individual_digits", false) && r.words == nil:
		r.isolators, r.exprs = append(r.isolators, split.EachDigit()), append(r.exprs, "")
		return nil
	}
	return unsupported(step, "the pre-tokenizer %s", describe(step))
}

func (r *rules) addSplit(step tape.Value) error {
	pattern, behavior, invert := step.Get("pattern"), step.Get("behavior").Str(), flag(step, "invert", false)
	if pattern.Get("String").Str() == " " && r.marksSpace && !invert {
		return nil // Gemma's: no space is left to split at
	}
	expr := strings.NewReplacer("\r", `\r`, "\n", `\n`).Replace(pattern.Get("Regex").Str())
	keepsAll := behavior == "Isolated" && !invert || behavior == "Removed" && invert && !split.HasGaps(expr)
	if expr == "" || !keepsAll {
		return unsupported(step, "the pre-tokenizer %s", describe(step))
	}
	return r.addExpression(step, expr)
}

func (r *rules) addExpression(step tape.Value, expr string) error {
	if r.words != nil {
		return unsupported(step, "splitting words again, by %#q,", expr)
	}
	r.exprs = append(r.exprs, expr)
	if isolator := split.Isolator(expr); isolator != nil {
		r.isolators = append(r.isolators, isolator)
	} else if r.words = split.Words(expr); r.words == nil {
		return unsupported(step, "splitting by %#q", expr)
	}
	return nil
}

func (r *rules) addByteLevel(step tape.Value) error {
	if r.marksSpace || r.prefix.first {
		return unsupported(step, "ByteLevel together with %q for spaces", spaceMark)
	}
	r.byteLevel = true
	if flag(step, "add_prefix_space", true) {
		if r.splitter() != nil {
			return unsupported(step, "add_prefix_space after another pre-tokenizer")
		}
		r.prefix = prefix{first: true, later: true, unlessIn: " "}
	}
	if flag(step, "use_regex", true) {
		return r.addExpression(step, split.GPT2Expr)
	}
	return nil
}

func (r *rules) addMetaspace(step tape.Value) error {
	if step.Get("replacement").Str() != spaceMark || flag(step, "split", true) || r.prefix.first {
		return unsupported(step, "the pre-tokenizer %s", describe(step))
	}
	r.marksSpace = true
	if scheme := step.Get("prepend_scheme").Str(); scheme != "never" && flag(step, "add_prefix_space", true) {
		r.prefix = prefix{first: true, later: scheme != "first", unlessIn: " " + spaceMark}
	}
	return nil
}

// splitter returns the splitting rules as one, or nil if there are none.
func (r *rules) splitter() split.Splitter {
	chain := r.words
	for _, isolator := range slices.Backward(r.isolators) {
		if chain == nil {
			chain = isolator
		} else {
			chain = split.Chain(isolator, chain)
		}
	}
	return split.WithShortcut(chain, r.exprs)
}

// describe names a step, with its settings where they are short enough to show.
func describe(step tape.Value) string {
	if settings := step.String(); step.Len() > 1 && len(settings) < 300 {
		return settings
	}
	return step.Get("type").Str()
}
