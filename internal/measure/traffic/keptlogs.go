package traffic

import (
	"context"
	"io"
	"sync"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// KeptLogs keeps the measurements of some logs in memory, for a server that reports
// on them again and again. It is safe for concurrent use.
type KeptLogs struct {
	Meter  meter.Meter
	Limits tape.Limits

	mu    sync.Mutex
	stamp string
	calls []meter.Call
	skips []calllog.Skip
}

// LogFiles are logs as they are at one moment.
type LogFiles interface {
	// LogStamp is never empty, and changes if the logs should be read again.
	LogStamp() string
	EachLog(ctx context.Context, read func(ctx context.Context, name string, text io.Reader) error) error
	TakeSkips() []calllog.Skip
}

// AddTo adds the logs' calls to a ledger. It reads the logs only if they have changed.
func (k *KeptLogs) AddTo(ctx context.Context, l *Ledger, files LogFiles) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	l.Skip(files.TakeSkips()...)
	if stamp := files.LogStamp(); stamp != k.stamp {
		k.stamp, k.calls, k.skips = "", nil, nil
		keep := func(calls ...meter.Call) { k.calls = append(k.calls, calls...) }
		logs := startLogs(k.Meter, k.Limits, keep, func(skips ...calllog.Skip) { k.skips = skips })
		err := files.EachLog(ctx, logs.Read)
		if logs.Close(); err != nil {
			return err
		}
		k.stamp, k.skips = stamp, append(k.skips, files.TakeSkips()...)
	}
	l.Add(k.calls...)
	l.Skip(k.skips...)
	return nil
}
