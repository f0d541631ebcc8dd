package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/base/remedy"
)

const (
	maxResponseBytes = 64 << 20
	maxBackoff       = time.Minute
	bytesPerToken    = 3 // for pacing only; low, to stay under the limit
)

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &http.Client{
		Transport: transport,
		// net/http would carry x-api-key along to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post sends body as JSON and gives the response to decode, trying again after
// a transient failure of either.
func (c *Client) post(ctx context.Context, path string, body any, decode func([]byte) error) error {
	if err := c.CheckKey(); err != nil {
		return err
	}
	data, err := json.Marshal(body)
	if err != nil {
		return errorf(Rejected, "the request cannot be written as JSON: %v", err)
	}
	for attempt := 0; ; attempt++ {
		if err := c.pacer.wait(ctx, c.interval(len(data))); err != nil {
			return err
		}
		response, err := c.send(ctx, http.MethodPost, path, data)
		if err == nil {
			err = decode(response)
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok {
			return err
		}
		if !failure.worthRetrying() || attempt >= c.options.Retries {
			return failure
		}
		if err := c.backOff(ctx, failure, attempt); err != nil {
			return err
		}
	}
}

func (c *Client) backOff(ctx context.Context, failure *Error, attempt int) error {
	wait := failure.retryAfter
	if wait <= 0 {
		wait = min(c.options.Backoff<<min(attempt, 16), maxBackoff)
		wait -= rand.N(wait/4 + 1) // so that workers do not return together
	}
	if failure.Kind == RateLimited {
		c.pacer.pause(wait) // the limit holds for the other workers too
	}
	if c.options.OnRetry != nil {
		c.options.OnRetry(failure, wait)
	}
	return sleep(ctx, wait)
}

// send makes one attempt, and returns the body of a successful response.
func (c *Client) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	attempt, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(attempt, method, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, c.networkError(ctx, attempt, err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "tokpare")
	key := c.key
	if c.withholdsKey() {
		key = ""
	}
	c.wire.authorize(request.Header, key)

	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.networkError(ctx, attempt, err)
	}
	defer response.Body.Close()
	c.reached.Store(true)
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err != nil {
		return nil, c.networkError(ctx, attempt, err)
	}
	if response.StatusCode/100 != 2 {
		return nil, c.advise(statusError(response.StatusCode, response.Header, c.redact(string(data))))
	}
	if len(c.key) < shortestSecret {
		return data, nil
	}
	return []byte(c.redact(string(data))), nil
}

func (c *Client) networkError(ctx, attempt context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case attempt.Err() != nil:
		return errorf(Timeout, "no reply from %s within %v", c.base.Host, c.options.Timeout)
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the URL's query may hold a secret
	}
	failure := errorf(Unreachable, "no reply from %s: %s", c.base.Host, c.redact(err.Error()))
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" && !c.reached.Load() {
		failure.Message += " (check that the server runs, and the base URL)"
		failure.final = true
	}
	return failure
}

// advise adds the likely fix to a failure that is the user's to mend.
func (c *Client) advise(e *Error) *Error {
	switch {
	case e.Kind == Unauthorized && !c.withholdsKey():
		e.Message += " (the key is read from " + c.owner.keys[0] + ")"
	case e.Kind == NotFound:
		e.Message += " (check the model's name and the base URL)"
	}
	// Gateways have many ways to turn away a request with no key: 400, 404, 429, 500, a redirect.
	if c.withholdsKey() && (e.Kind == Unauthorized || c.key != "" && e.Kind != TooLong && e.Kind != Refused) {
		e.Message += fmt.Sprintf(" (%s goes to %s only with %s)", c.owner.keys[0], c.base.Host, c.options.Names.Of(remedy.SendKey))
	}
	return e
}

// interval returns how much of the rate limits a request of this size uses up.
func (c *Client) interval(size int) (d time.Duration) {
	if limit := c.options.RequestsPerMinute; limit > 0 {
		d = time.Minute / time.Duration(limit)
	}
	if limit := c.options.TokensPerMinute; limit > 0 {
		d = max(d, time.Minute*time.Duration(size/bytesPerToken)/time.Duration(limit))
	}
	return d
}

// A pacer spaces requests evenly. Providers enforce a limit per minute over
// much shorter spans, so a burst would be refused.
type pacer struct {
	mu   sync.Mutex
	next time.Time // no request starts earlier
}

// wait returns when a request may start, and keeps the next one back by interval.
func (p *pacer) wait(ctx context.Context, interval time.Duration) error {
	for {
		p.mu.Lock()
		remaining := time.Until(p.next)
		if remaining <= 0 {
			p.next = time.Now().Add(interval)
		}
		p.mu.Unlock()
		if remaining <= 0 {
			return nil
		}
		if err := sleep(ctx, remaining); err != nil {
			return err
		}
	}
}

// pause keeps every request back for d.
func (p *pacer) pause(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(d); until.After(p.next) {
		p.next = until
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
