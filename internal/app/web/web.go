// Package web is the playground, and a read-only view of stores and logs.
//
// It computes nothing of its own. The playground's page, in the directory app,
// posts a document and draws what packages compare and shape made of it. The other
// pages are the reports that the commands print, drawn by package render.
package web

import (
	"embed"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/examples"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/token"
)

// DefaultMaxBytes is the size of the largest document that the playground takes.
const DefaultMaxBytes = 64 << 20

var (
	//go:embed app
	app embed.FS
	//go:embed layout.html
	layout string
	//go:embed playground.html
	playground string
	//go:embed traffic.html
	trafficPage string
)

// securityPolicy lets a page load only our own files, and forbids its scripts
// to turn any string into markup.
const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Config says what to serve.
type Config struct {
	Tokenizers    []*token.Encoding // on offer; at least one, and the first is preselected
	TokenizerPath string            // of the first, if it is not built in
	Model         *compare.Model    // preselected; may be nil
	Limits        tape.Limits       // a MaxBytes of 0 means [DefaultMaxBytes]
	Sources       Sources
}

type server struct {
	Config
	// turns bounds how many documents are in memory. One keeps every core busy.
	turns chan struct{}
}

// Handler serves the routes in docs/start/playground.md. It checks neither Host nor
// Origin, which is left to whoever listens.
func Handler(config Config) http.Handler {
	if config.Limits.MaxBytes == 0 {
		config.Limits.MaxBytes = DefaultMaxBytes
	}
	s := &server{Config: config, turns: make(chan struct{}, 2)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.playground)
	routes.HandleFunc("GET /traffic", s.storePage(trafficTab, s.traffic))
	routes.HandleFunc("GET /experiments", s.storePage(experimentsTab, s.experiments))
	routes.HandleFunc("GET /experiments/{id}", s.storePage(experimentsTab, s.experiment))
	routes.HandleFunc("GET /trials/{id}", s.storePage(experimentsTab, s.trial))

	const text = "text/plain; charset=utf-8"
	routes.HandleFunc("POST /app/measure", s.answering("application/json", s.measure))
	routes.HandleFunc("POST /app/encoding", s.answering(text, s.encoding))
	routes.HandleFunc("POST /app/shaped", s.answering(text, s.shapedText))
	routes.HandleFunc("POST /app/decoded", s.answering(text, s.decodedText))
	routes.HandleFunc("GET /app/{file}", serveAsset)
	routes.Handle("GET /app/examples/{file}", http.StripPrefix("/app/examples", http.FileServerFS(examples.Documents)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", securityPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		routes.ServeHTTP(w, r)
	})
}

// serveAsset names the types itself, since Windows' registry often has them wrong.
func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	content, err := app.ReadFile("app/" + name)
	if name == "report.css" {
		content = []byte(render.Stylesheet)
	} else if err != nil {
		http.NotFound(w, r)
		return
	}
	_, extension, _ := strings.Cut(name, ".")
	mediaType := map[string]string{"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}[extension]
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	_, _ = w.Write(content) // fails only if the browser has gone
}

// A tab is a part of the site.
type tab struct{ name, path string }

var (
	playgroundTab  = tab{"Playground", "/"}
	trafficTab     = tab{"Traffic", "/traffic"}
	experimentsTab = tab{"Experiments", "/experiments"}
)

// markup is HTML in which all text has been escaped.
type markup string

// markupf escapes every argument that is a string.
func markupf(format string, args ...any) markup {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(text)
		}
	}
	return markup(fmt.Sprintf(format, args...))
}

// options returns the choices of a select element.
func options(values []string, selected string) (m markup) {
	for _, value := range values {
		var state markup
		if value == selected {
			state = " selected"
		}
		m += markupf(`<option value="%s"%s>%s</option>`, value, state, render.Printable(value))
	}
	return m
}

// fill puts each value in the place of its {{name}}.
func fill(template string, values map[string]markup) markup {
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{{"+name+"}}", string(value))
	}
	return markup(strings.NewReplacer(pairs...).Replace(template))
}

func (s *server) writePage(w http.ResponseWriter, status int, current tab, title string, content markup) {
	var tabs markup
	for _, t := range []tab{playgroundTab, trafficTab, experimentsTab} {
		tabs += markupf(`<a href="%s" aria-current="%t">%s</a>`, t.path, t == current, t.name)
	}
	page := fill(layout, map[string]markup{"title": markupf("%s", title), "tabs": tabs, "content": content})
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, string(page)) // fails only if the browser has gone
}

func (s *server) playground(w http.ResponseWriter, _ *http.Request) {
	names, _ := fs.Glob(examples.Documents, "*") // only a bad pattern fails
	var buttons markup
	for _, name := range names {
		buttons += markupf(`<button type="button" value="%s">%[1]s</button>`, name)
	}
	s.writePage(w, http.StatusOK, playgroundTab, playgroundTab.name, fill(playground, map[string]markup{
		"examples":       buttons,
		"formats":        options(input.Formats(), ""),
		"tokenizers":     options(s.tokenizerNames(), ""),
		"model":          modelBox(s.modelName(nil)),
		"max-bytes":      markup(strconv.Itoa(s.Limits.MaxBytes)),
		"editable-bytes": markup(strconv.Itoa(editableBytes)),
		"too-large":      markupf("%s", s.tooLarge()),
	}))
}

func (s *server) tokenizerNames() []string {
	names := make([]string, len(s.Tokenizers))
	for i, t := range s.Tokenizers {
		names[i] = t.Name()
	}
	return names
}

// tokenizer returns the one with a name, or else the first.
func (s *server) tokenizer(name string) *token.Encoding {
	return s.Tokenizers[max(0, slices.Index(s.tokenizerNames(), name))]
}
