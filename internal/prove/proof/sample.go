package proof

import (
	"math"
	"math/rand/v2"
	"slices"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/dataset"
)

// longestString is the bytes of prose that a sample keeps. No answer is as long.
const longestString = 200

// sampleOf returns a payload if it has at most so many bytes, and otherwise one
// of the same shape and about that size: long strings are clipped, and every
// list keeps the same number of elements at most, chosen at random.
func sampleOf(payload tape.Value, size int, r dataset.Rand) (sample tape.Value, whole bool) {
	const fewestRecords = 3 // of which counts and filters can be asked
	if payload.Bytes() <= size {
		return payload, true
	}
	s := sampler{seed: r.Uint64(), elements: fewestRecords, members: math.MaxInt}
	if sample = s.take(payload); sample.Bytes() > size {
		for sample.Bytes() > 2*size && s.narrow() {
			sample = s.take(payload)
		}
		return sample, false
	}
	for low, high := fewestRecords, math.MaxInt; high-low > 1 && low < payload.Size(); {
		if s.elements = (low + high) / 2; high == math.MaxInt {
			s.elements = 2 * low
		}
		if larger := s.take(payload); larger.Bytes() <= size {
			sample, low = larger, s.elements
		} else {
			high = s.elements
		}
	}
	return sample, false
}

type sampler struct {
	seed              uint64
	elements, members int // the most to keep of a list, and of any other object
}

// narrow makes the next sample smaller, if it can.
func (s *sampler) narrow() bool {
	const widest = 64
	switch {
	case s.elements > 1:
		s.elements--
	case s.members > 1:
		s.members = min(s.members/2, widest)
	default:
		return false
	}
	return true
}

func (s *sampler) take(payload tape.Value) tape.Value {
	out := new(tape.Builder)
	s.copy(out, payload)
	return out.Value()
}

func (s *sampler) copy(out *tape.Builder, v tape.Value) {
	if v.IsScalar() {
		out.Scalar(v.Kind(), clipped(v))
		return
	}
	most := s.members
	if v.Is(tape.Array) || v.Len() > s.elements && policy.IsMap(v) {
		most = s.elements
	}
	// Lists of one length keep the same positions, so that columns stay in step.
	var r *rand.Rand
	if v.Len() > most {
		r = rand.New(rand.NewPCG(s.seed, uint64(v.Len())))
	}
	out.Open(v.Kind())
	left := v.Len()
	for child := range v.Children() {
		if r == nil || r.IntN(left) < most {
			if most--; v.Is(tape.Object) {
				out.Key(child.Key())
			}
			s.copy(out, child)
		}
		left--
	}
	out.Close()
}

func clipped(v tape.Value) []byte {
	text := v.Text()
	if !v.Is(tape.String) || len(text) <= longestString {
		return text
	}
	end := longestString
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return slices.Concat(text[:end], []byte("…"))
}
