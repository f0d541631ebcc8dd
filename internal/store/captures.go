package store

import (
	"bytes"
	"context"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

// EachCapture passes every captured call to visit, in the order of recording. A
// call has only its Source, Time, Kind and Capture.
func (s *Store) EachCapture(ctx context.Context, visit func(*meter.Call)) error {
	return s.scan(ctx, `SELECT `+sourceColumns+`, time, kind, arguments, result
		FROM captures JOIN calls ON calls.id = captures.call JOIN sources ON sources.id = captures.source ORDER BY captures.call`, func(r *row) error {
		visit(&meter.Call{
			Source: r.source(), Time: r.time(), Kind: string(r.text()),
			Capture: &meter.Capture{Arguments: bytes.Clone(r.text()), Result: bytes.Clone(r.text())},
		})
		return nil
	})
}
