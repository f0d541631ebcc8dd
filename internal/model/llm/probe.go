package llm

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// Self-hosted servers accept what they cannot honour: llama.cpp answers 200 and
// free text to a grammar that it cannot parse, and drops the tools that a chat
// template has no place for. A benchmark would then measure something other
// than what it reports. So before a request relies on such a feature, the
// client finds out whether the server has it.

// probes holds what a client has found out about its server.
type probes struct {
	mu       sync.Mutex
	server   string           // a provider's name, once known
	findings map[string]error // by feature; nil where it works
}

// prepare returns the target of a request, or the reason why the server would
// not honour it.
func (c *Client) prepare(ctx context.Context, r Request) (target, error) {
	t := target{model: c.model.Name, server: c.owner.name, official: c.official}
	if !r.JSONObject && r.Grammar == nil && len(r.Tools) == 0 && r.TopK == 0 {
		return t, nil
	}
	c.probes.mu.Lock()
	defer c.probes.mu.Unlock()
	if t.server == openAI && !t.official {
		t.server = c.identify(ctx)
	}
	switch {
	case r.Grammar != nil && len(r.Tools) > 0:
		return t, errorf(Unsupported, "a grammar cannot be combined with tools")
	case r.Grammar != nil && r.Grammar.GBNF != "" && takesGBNF(t.server):
		return t, c.probes.once(r.Grammar.GBNF, func() error { return c.checkGrammar(ctx, t, r.Grammar.GBNF) })
	case len(r.Tools) > 0 && t.server == llamaCPP:
		return t, c.probes.once("tools", func() error { return c.checkTools(ctx) })
	}
	return t, nil
}

func takesGBNF(server string) bool { return server == llamaCPP || server == vLLM }

// once runs check until it gives a lasting answer.
func (p *probes) once(feature string, check func() error) error {
	if err, ok := p.findings[feature]; ok {
		return err
	}
	err := check()
	if err == nil || KindOf(err) == Unsupported {
		if p.findings == nil {
			p.findings = map[string]error{}
		}
		p.findings[feature] = err
	}
	return err
}

// identify tells which server stands behind an address that the user gave only
// as compatible with OpenAI.
func (c *Client) identify(ctx context.Context) string {
	if c.probes.server != "" {
		return c.probes.server
	}
	body, err := c.send(ctx, http.MethodGet, "models", nil)
	if KindOf(err) == Unreachable || ctx.Err() != nil {
		return openAI // the request itself will report it
	}
	var list struct {
		Data []struct {
			OwnedBy string `json:"owned_by"`
		}
	}
	c.probes.server = openAI
	if json.Unmarshal(body, &list) == nil && len(list.Data) > 0 {
		switch owner := list.Data[0].OwnedBy; owner {
		case llamaCPP, vLLM:
			c.probes.server = owner
		case "library":
			c.probes.server = ollama
		}
	}
	return c.probes.server
}

func (c *Client) checkTools(ctx context.Context) error {
	var props struct {
		Caps struct {
			SupportsTools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	body, err := c.send(ctx, http.MethodGet, "../props", nil)
	if err == nil && json.Unmarshal(body, &props) == nil && props.Caps.SupportsTools != nil && !*props.Caps.SupportsTools {
		return errorf(Unsupported, "the chat template of %s has no place for tools; start llama-server with a --chat-template that has", c.model)
	}
	return context.Cause(ctx)
}

// canary is a text that no model writes unless a grammar forces it to.
const canary = "QZ7XJ"

// checkGrammar proves that the server enforces this very grammar, by sending it
// behind a prefix and looking for the prefix in the reply.
func (c *Client) checkGrammar(ctx context.Context, t target, gbnf string) error {
	const inner = "canary-root"
	r := Prompt("Say hello.")
	r.MaxTokens = len(canary) + 3
	r.Grammar = &Grammar{GBNF: `root ::= "` + canary + `" ` + inner + "\n" + renameRule(gbnf, "root", inner)}
	path, body, err := c.wire.encode(t, r)
	if err != nil {
		return err
	}
	// The canary may come back as reasoning, so any part of the response will do.
	err = c.post(ctx, path, body, func(response []byte) error {
		if !strings.Contains(string(response), `"`+canary) {
			return errorf(Unsupported, "%s ignored the grammar; the server's log may say why", c.model)
		}
		return nil
	})
	if KindOf(err) == Rejected {
		return c.refusedGrammar(err)
	}
	return err
}

func (c *Client) refusedGrammar(rejection error) *Error {
	return errorf(Unsupported, "%s refused the grammar: %v", c.model, rejection)
}

// renameRule renames a rule of a GBNF grammar, sparing literals and comments.
func renameRule(gbnf, from, to string) string {
	var b strings.Builder
	for gbnf != "" {
		n := gbnfTokenLen(gbnf)
		if gbnf[:n] == from {
			b.WriteString(to)
		} else {
			b.WriteString(gbnf[:n])
		}
		gbnf = gbnf[n:]
	}
	return b.String()
}

func gbnfTokenLen(s string) int {
	if opener := strings.IndexByte(`"[#`, s[0]); opener >= 0 {
		for i := 1; i < len(s); i++ {
			if s[i] == "\"]\n"[opener] {
				return i + 1
			}
			if s[i] == '\\' && s[0] != '#' {
				i++
			}
		}
		return len(s)
	}
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	n := 0
	for n < len(s) && strings.IndexByte(nameBytes, s[n]) >= 0 {
		n++
	}
	return max(n, 1)
}
