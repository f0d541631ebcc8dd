package engine

import (
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"unicode/utf8"
)

const readSize = 64 << 10

// A stream counts text that arrives in parts. Each stage holds back the end of
// its input, which what comes next might still change.
type stream struct {
	preparer Preparer
	worker   *worker
	count    int

	undecoded  []byte // the start of a character
	unprepared []byte
	unsplit    []byte
	last       Kind // of the latest segment

	splitAt int // how long unsplit must be for splitting to be worthwhile
	done    int // bytes counted
}

// CountReader returns the number of tokens in all that r yields.
func (e *Engine) CountReader(r io.Reader) (int, error) { return e.CountInParts(r, readSize) }

// CountInParts is CountReader with a given size of read. Tests make it tiny.
func (e *Engine) CountInParts(r io.Reader, size int) (int, error) {
	s := stream{preparer: e.preparer, worker: e.takeWorker()}
	defer e.release(s.worker)
	for {
		// Reading at least as much as is held back keeps the time linear.
		final, err := s.read(r, max(size, len(s.unprepared)))
		if err != nil {
			return 0, err
		}
		s.decode(final)
		s.prepare(final)
		if final || len(s.unsplit) >= s.splitAt {
			s.split(final)
		}
		if final {
			return s.count, nil
		}
	}
}

// read takes in size bytes, and reports whether the text ended first.
func (s *stream) read(r io.Reader, size int) (final bool, err error) {
	have := len(s.undecoded)
	buf := slices.Grow(s.undecoded, size)[:have+size]
	for have < len(buf) && err == nil {
		var n int
		n, err = r.Read(buf[have:])
		have += n
	}
	s.undecoded = buf[:have]
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

func (s *stream) decode(final bool) {
	text := s.undecoded
	end := len(text)
	for i := max(len(text)-utf8.UTFMax+1, 0); i < end && !final; i++ {
		if !utf8.FullRune(text[i:]) {
			end = i
		}
	}
	s.unprepared = append(s.unprepared, repairUTF8(text[:end])...)
	s.undecoded = append(text[:0], text[end:]...)
}

func (s *stream) prepare(final bool) {
	text := s.unprepared
	end := len(text)
	if !final {
		end = s.preparer.Settled(text)
	}
	for segment, kind := range s.preparer.Segments(text[:end], s.last) {
		if s.last = kind; kind == AddedToken {
			s.split(true)
			s.count++
		} else {
			s.hold(segment)
		}
	}
	s.unprepared = append(text[:0], text[end:]...)
}

// hold adds to the unsplit text. It doubles the buffer, where append would
// leave several times one endless piece behind as garbage.
func (s *stream) hold(text []byte) {
	if size := len(s.unsplit) + len(text); size > cap(s.unsplit) {
		s.unsplit = append(make([]byte, 0, max(size, 2*cap(s.unsplit))), s.unsplit...)
	}
	s.unsplit = append(s.unsplit, text...)
}

func (s *stream) split(final bool) {
	n, rest := s.worker.countPrefix(s.unsplit, final)
	s.count, s.done = s.count+n, s.done+min(len(s.unsplit)-len(rest), math.MaxInt-s.done)
	s.unsplit = append(s.unsplit[:0], rest...)
	// Waiting for twice what is held back keeps the time linear in one endless
	// piece. A stream that proves long gathers enough for every core.
	s.splitAt = max(2*len(rest), min(s.done/16, 4*leastShare*runtime.GOMAXPROCS(0)))
}
