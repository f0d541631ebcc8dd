package meter

import "time"

// An Exchange is one request to a language model, as its provider counted it.
type Exchange struct {
	ID      string // as [Call.ID]
	Time    time.Time
	Session string // as [Call.Session]
	Labels  Labels
	API     string // the protocol that was spoken
	Model   string
	Policy  string // a digest of the one in force; empty for none
	Usage
}

// Usage is the tokens of some requests. No token is in two of its members.
type Usage struct {
	Input      int // neither read from the provider's cache nor written to it
	CacheRead  int
	CacheWrite int
	Output     int
	Removed    int // from the request by shaping, as we count them; negative if it added more
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Input += other.Input
	u.CacheRead += other.CacheRead
	u.CacheWrite += other.CacheWrite
	u.Output += other.Output
	u.Removed += other.Removed
}

// An ExchangeSum is one day's requests to one model under one policy.
type ExchangeSum struct {
	Day      time.Time // its start, in UTC
	Model    string
	Policy   string
	Requests int
	Usage
}

// An ExchangeRecorder is a [Recorder] that also takes exchanges.
type ExchangeRecorder interface {
	RecordExchange(Exchange)
}
