package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
	"github.com/tokpare/tokpare/token"
)

// A question is what the page's controls say.
type question struct {
	name   string // of the file, if there was one
	edited bool   // since that file was opened
	from   string
	format string // to encode in

	tokenizer     *token.Encoding
	tokenizerFlag string // as a command names it
	model         *compare.Model

	omit             []string
	limit, maxTokens int
	jq               string
}

func (s *server) question(query url.Values) (question, error) {
	q := question{
		name: query.Get("name"), edited: query.Has("edited"), from: query.Get("from"), format: query.Get("format"),
		omit: query["omit"], jq: query.Get("jq"),
	}
	model := s.modelName(query)
	q.tokenizer = s.tokenizer(cmp.Or(query.Get("tokenizer"), tokenizers.OfModel(parseModel(model).Name)))
	if q.tokenizerFlag = q.tokenizer.Name(); q.tokenizer == s.Tokenizers[0] {
		q.tokenizerFlag = cmp.Or(s.TokenizerPath, q.tokenizerFlag)
	}
	q.model = s.model(model, q.tokenizerFlag)
	var limitErr, capErr error
	q.limit, limitErr = strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	q.maxTokens, capErr = strconv.Atoi(cmp.Or(query.Get("max_tokens"), "0"))
	if limitErr != nil || capErr != nil || q.maxTokens < 0 {
		return q, errors.New("the cap must be a whole number")
	}
	return q, q.policy().Validate()
}

func (q question) policy() policy.Policy { return policy.Policy{Omit: q.omit, Limit: q.limit} }

// price returns what a thousand calls cost, or "" if that is unknown.
func (q question) price(tokens int) string {
	if q.model == nil || q.model.Price == nil {
		return ""
	}
	return words.Money(1000 * q.model.Price.Cost(llm.Usage{Input: tokens}))
}

// priceNote says what the prices rest on.
func (q question) priceNote() string {
	if q.model == nil {
		return ""
	}
	note := q.model.PriceNote().Text
	if q.model.Price != nil {
		note = "Prices are for 1,000 calls, uncached, at " + q.model.Price.String() + "."
	}
	if q.model.Estimate {
		note += " The counts are an estimate: " + q.tokenizer.Name() + " is not this model's tokenizer."
	}
	return note
}

func (s *server) parse(q question, data []byte, warn func(string)) (input.Document, error) {
	return input.Parse(cmp.Or(q.name, unnamed), data, input.Options{Limits: s.Limits, Format: q.from, Names: controls, Warn: warn})
}

// answering makes a route that takes a document, and a question about it.
func (s *server) answering(mediaType string, answer func(context.Context, question, []byte) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, err := s.question(r.URL.Query())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		select {
		case s.turns <- struct{}{}:
			defer func() { <-s.turns }()
		case <-r.Context().Done():
			return
		}
		data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(s.Limits.MaxBytes)))
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			http.Error(w, s.tooLarge(), http.StatusRequestEntityTooLarge)
			return
		}
		if err == nil {
			data, err = answer(r.Context(), q, data)
		}
		if err != nil {
			http.Error(w, controls.Word(err).Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", mediaType)
		_, _ = w.Write(data) // fails only if the browser has gone
	}
}

func (s *server) tooLarge() string {
	size := words.Bytes(s.Limits.MaxBytes)
	if s.Limits.MaxBytes%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", s.Limits.MaxBytes>>20)
	}
	return "The playground takes up to " + size + ". Start tokpare serve with a larger --max-size, or use tokpare compare."
}
