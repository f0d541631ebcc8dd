package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/base/remedy"
)

// The defaults that the command line offers.
const (
	DefaultTimeout = 5 * time.Minute
	DefaultRetries = 4
)

// Options configure a [Client].
type Options struct {
	BaseURL string              // stands in for the provider's own address
	Getenv  func(string) string // finds the key; nil means os.Getenv
	SendKey bool                // send a hosted provider's key even to a base URL that is not its own
	Names   remedy.Names

	Timeout time.Duration // of one attempt; zero means DefaultTimeout
	Retries int           // further attempts after a transient failure
	Backoff time.Duration // before the first retry, then doubled; zero means one second

	// Zero means no limit. Tokens are guessed from a request's size.
	RequestsPerMinute, TokensPerMinute int

	// OnRetry, if set, is told of each wait before another attempt.
	OnRetry func(failure *Error, wait time.Duration)
	// Warn, if set, is told once of each way in which requests had to be changed.
	Warn func(message string)
}

// A wire is one format of requests and replies.
type wire interface {
	authorize(header http.Header, key string)
	// encode returns the path below the base URL, and a body to send as JSON.
	encode(t target, r Request) (path string, body any, err error)
	decode(t target, r Request, body []byte) (Reply, error)
}

// A target is a model on the kind of server that really answers, which need
// not be the provider that the user named.
type target struct {
	model    string
	server   string // a provider's name
	official bool   // at that provider's own host
}

// A Client asks one model. It is safe for concurrent use.
type Client struct {
	model    Model
	wire     wire
	base     *url.URL
	owner    provider // whose key is used: the host's owner, or else the model's provider
	official bool     // the host is the owner's
	key      string
	options  Options
	http     *http.Client
	reached  atomic.Bool // the server has responded at least once
	// What the model's refusals have taught.
	needsResponses, refusesSampling atomic.Bool
	pacer                           pacer
	probes                          probes
}

// New returns a client. It sends nothing.
func New(model Model, options Options) (*Client, error) {
	named := providerNamed(model.Provider)
	if named.name == "" {
		return nil, fmt.Errorf("unknown provider %q", model.Provider)
	}
	base, err := named.parseBaseURL(options.BaseURL)
	if err != nil {
		return nil, err
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Backoff = cmp.Or(options.Backoff, time.Second)
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	c := &Client{model: model, wire: named.wire, base: base, owner: named, options: options}
	if owner, ok := providerAt(base); ok {
		c.owner, c.official = owner, true
	}
	for _, variable := range c.owner.keys {
		c.key = cmp.Or(c.key, strings.TrimSpace(options.Getenv(variable)))
	}
	c.http = newHTTPClient()
	if path, found := strings.CutSuffix(base.Path, "/"+responsesPath); found && named.name == openAI {
		base.Path = path
		c.needsResponses.Store(true)
	}
	return c, nil
}

// Model returns the model that the client asks.
func (c *Client) Model() Model { return c.model }

// Billed returns the model under the provider that owns the host.
func (c *Client) Billed() Model { return Model{c.owner.name, c.model.Name} }

// Host returns where the model runs. It is empty for this machine, whose
// servers change ports from one start to the next.
func (c *Client) Host() string {
	if httpguard.IsLoopback(c.base.Host) {
		return ""
	}
	return c.base.Host + c.base.Path
}

// withholdsKey reports whether the host may be a stranger to the key's issuer.
// The key of a server that users run is for wherever they run it.
func (c *Client) withholdsKey() bool { return !c.official && !c.owner.local && !c.options.SendKey }

// CheckKey returns an error if the host needs a key and there is none.
func (c *Client) CheckKey() error {
	if c.official && c.key == "" {
		return errorf(Unauthorized, "%s needs a key; set %s", c.model, c.owner.keys[0])
	}
	return nil
}

// Complete returns the model's reply. Its error is an [*Error], or the cause
// with which ctx ended. A reply that is cut off may be empty; no other is.
func (c *Client) Complete(ctx context.Context, r Request) (Reply, error) {
	t, err := c.prepare(ctx, r)
	if err != nil {
		return Reply{}, err
	}
	reply, err := c.adapt(ctx, t, r)
	// Most compatible servers, and OpenAI's older models, know no custom tools.
	if r.Grammar != nil && t.server == openAI && KindOf(err) == Rejected {
		return Reply{}, c.refusedGrammar(err)
	}
	if err == nil && !reply.CutOff && len(reply.ToolCalls) == 0 && strings.TrimSpace(reply.Text) == "" {
		return Reply{}, &Error{Kind: Empty, Message: "the reply is empty", Usage: reply.Usage}
	}
	return reply, err
}

// adapt asks again if a refusal says how the model wants to be asked. No list of
// models could stay true for long, or know a gateway's names for them.
func (c *Client) adapt(ctx context.Context, t target, r Request) (Reply, error) {
	for {
		w := c.wire
		if t.server == openAI && (c.needsResponses.Load() || t.official && len(r.Tools) > 0) {
			w = responsesWire{}
		}
		if r.SamplingIsOptional && c.refusesSampling.Load() {
			r.Temperature, r.TopP, r.TopK, r.SamplingIsOptional = nil, nil, 0, false
		}
		reply, err := c.exchange(ctx, w, t, r)
		switch kind := KindOf(err); {
		case (kind == Rejected || kind == NotFound) && t.server == openAI && w == c.wire && strings.Contains(err.Error(), "v1/responses"):
			c.needsResponses.Store(true)
		case kind == Rejected && r.SamplingIsOptional && containsAny(err.Error(), "temperature", "top_p", "top_k"):
			if !c.refusesSampling.Swap(true) && c.options.Warn != nil {
				c.options.Warn(fmt.Sprintf("%s is asked with its own sampling, since it refuses the benchmark's (%v)", c.model, err))
			}
		default:
			return reply, err
		}
	}
}

func (c *Client) exchange(ctx context.Context, w wire, t target, r Request) (reply Reply, err error) {
	path, body, err := w.encode(t, r)
	if err != nil {
		return Reply{}, err
	}
	err = c.post(ctx, path, body, func(response []byte) (err error) {
		reply, err = w.decode(t, r, response)
		return err
	})
	if err != nil {
		return Reply{}, err
	}
	reply.Role = Assistant
	return reply, nil
}

// unmarshal decodes the body of a successful response.
func unmarshal(body []byte, v any) error {
	if len(body) == 0 {
		return errorf(ServerFault, "the response has no body")
	}
	if json.Unmarshal(body, v) != nil {
		return malformed(body)
	}
	return nil
}

func malformed(body []byte) *Error {
	return errorf(Malformed, "the response is not in the provider's format: %s", errorMessage(string(body)))
}
