package meter

import "time"

// A Filter chooses measurements. Its zero value admits all of them.
type Filter struct {
	Server, Tool string
	Labels       Labels    // each one that is set must match
	Since, Until time.Time // Until is not included; a call of unknown time is in every period
}

// AdmitsSource reports whether the filter admits a source at some time.
func (f *Filter) AdmitsSource(s *Source) bool {
	matches := func(want, got string) bool { return want == "" || want == got }
	return matches(f.Server, s.Server) && matches(f.Tool, s.Tool) && matches(f.Labels.User, s.Labels.User) &&
		matches(f.Labels.Host, s.Labels.Host) && matches(f.Labels.Environment, s.Labels.Environment)
}

// AdmitsTime reports whether a time is in the filter's period.
func (f *Filter) AdmitsTime(t time.Time) bool {
	return t.IsZero() || !t.Before(f.Since) && (f.Until.IsZero() || t.Before(f.Until))
}
