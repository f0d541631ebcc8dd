package cli

import (
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/term"

	"github.com/tokpare/tokpare/internal/base/render"
)

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// takesEscapes reports whether w may be sent colour and a progress line.
func takesEscapes(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// terminalOf describes w for drawing. COLUMNS overrides its width.
func terminalOf(w io.Writer) render.Terminal {
	t := render.Terminal{Color: takesEscapes(w)}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil {
		t.Width = columns
	} else if f, ok := w.(*os.File); ok {
		t.Width, _, _ = term.GetSize(int(f.Fd())) // zero, the default, if it is no terminal
	}
	return t
}

// progressInterval is also how long work runs before its progress is shown, so
// that quick commands never flicker.
const progressInterval = 250 * time.Millisecond

// showProgress keeps one line on stderr up to date until stop is called, which
// erases it. It calls status from another goroutine, and does nothing unless
// stderr is a terminal. Call stop before writing to stdout; twice does no harm.
func (a *app) showProgress(status func() render.Progress) (stop func()) {
	if !takesEscapes(a.Err) {
		return func() {}
	}
	quit, done := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(done)
		start := time.Now()
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				a.drawProgress(terminalOf(a.Err).Progress(status(), time.Since(start)))
			case <-quit:
				a.drawProgress("")
				return
			}
		}
	}()
	return func() {
		select {
		case quit <- struct{}{}:
		default:
		}
		<-done
	}
}

func (a *app) drawProgress(line string) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	a.eraseProgress()
	if line != "" {
		_, _ = io.WriteString(a.Err, line)
		a.progressing = true
	}
}

// eraseProgress is called with stderrMu held.
func (a *app) eraseProgress() {
	if a.progressing {
		_, _ = io.WriteString(a.Err, "\r\x1b[K")
		a.progressing = false
	}
}
