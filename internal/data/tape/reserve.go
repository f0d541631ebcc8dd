package tape

// reserve returns an empty slice with room for n elements, in s's memory if
// that is large enough. Unlike slices.Grow it leaves new memory untouched, so
// room that is never used costs nothing.
func reserve[T byte | Node](s []T, n int) []T {
	if cap(s) >= n {
		return s[:0]
	}
	s = make([]T, n)
	preferHugePages(s)
	return s[:0]
}
