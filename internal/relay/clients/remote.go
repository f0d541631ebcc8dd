package clients

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/inplace"
	"github.com/tokpare/tokpare/internal/relay/oauth"
)

// A remote server becomes a command. Its headers become that command's variables,
// by renaming their keys: the client fills in ${SECRET} there as it did before, and
// no value reaches the list of processes.
const (
	headerVariable = "TOKPARE_HEADER_"
	bearerKey      = "bearer_token_env_var" // Codex's, which names a variable
	forwardKey     = "env_vars"             // Codex passes a command only the variables listed here
	bearerHeader   = "Authorization: Bearer $"
)

// portableKeys mean the same for a command as for a URL.
var portableKeys = []string{
	"type", "description", "disabled", "enabled", "required", "source", "gallery", "version", "alwaysLoad",
	"timeout", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "supports_parallel_tool_calls",
	"trust", "alwaysAllow", "autoApprove", "default_tools_approval_mode", "tools",
	"includeTools", "excludeTools", "enabled_tools", "disabled_tools", "disabledTools",
}

// remoteObstacle says why a remote server might not work behind the proxy, or is empty.
func (w wrapper) remoteObstacle(s server) string {
	address, kind, headers := s.address(), strings.ToLower(s.Get("type").Str()), s.Get(s.client.headers)
	isOldForGemini := s.client.ID == "gemini-cli" && address.Key == "url" && kind == ""
	switch {
	case !slices.Contains(s.client.urlKeys, address.Key):
		return fmt.Sprintf("%s does not read %q in this file", s.client.Name, address.Key)
	case kind == "sse" || kind == "" && strings.HasSuffix(strings.TrimSuffix(address.Text, "/"), "/sse") || isOldForGemini:
		return "it may use the old SSE transport, which the proxy does not speak"
	case kind != "" && !strings.HasSuffix(kind, "http"):
		return fmt.Sprintf("the proxy does not speak its type, %s", kind)
	case mayHoldSecret(address.Text):
		return "its URL may hold a secret, which would show in the list of processes"
	case headers != nil && !headers.Is(inplace.Object) || slices.ContainsFunc(headers.Members(), isOddHeader):
		return "it has a header that is empty or not a text"
	}
	bearer := s.Get(bearerKey)
	for _, member := range s.Members() {
		if member != address && member != headers && (member != bearer || bearer.Kind != inplace.String) && !slices.Contains(portableKeys, member.Key) {
			return fmt.Sprintf("the proxy has nothing like its %q", member.Key)
		}
	}
	parsed, err := url.Parse(address.Text)
	isLocal := err == nil && httpguard.IsLoopback(parsed.Host)
	if w.AllRemote || isLocal || oauth.IsSignedIn(address.Text) || bearer != nil || slices.ContainsFunc(headers.Members(), isCredential) {
		return ""
	}
	return fmt.Sprintf("the client may have signed in to it, which the proxy has not; use %s first or, if it needs no sign-in, %s",
		w.Names.Of(remedy.Login), w.Names.Of(remedy.AllRemote))
}

func isOddHeader(header *inplace.Node) bool {
	return header.Kind != inplace.String || header.Text == "" || header.Key == "" || strings.ContainsAny(header.Key, ": $")
}

func isCredential(header *inplace.Node) bool { return namesSecret(header.Key) }

func namesSecret(text string) bool {
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "pass", "sig"}, func(word string) bool {
		return strings.Contains(strings.ToLower(text), word)
	})
}

// mayHoldSecret looks for a password before a URL's host, for a key in its query,
// and for a variable that is named like one anywhere.
func mayHoldSecret(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	host, _, _ := strings.Cut(rest, "/")
	_, query, _ := strings.Cut(address, "?")
	_, variables, _ := strings.Cut(address, "$")
	return strings.Contains(host, "@") || namesSecret(query) || namesSecret(variables)
}

// makeLocal turns all but the URL itself into the members of a command, and notes
// their spellings. It returns the proxy's flags, of which the last awaits the URL.
func makeLocal(s server, spellings map[string]string) (flags []string) {
	rename := func(member *inplace.Node, key string) {
		spellings[key] = s.doc.KeySource(member)
		s.doc.Rename(member, s.doc.Key(key))
	}
	rename(s.address(), "command")
	if kind := s.Get("type"); kind != nil {
		spellings["type"] = s.doc.Source(kind)
		s.doc.Replace(kind, inplace.Quote("stdio"))
	}
	if headers := s.Get(s.client.headers); headers != nil {
		rename(headers, "env")
		for i, header := range headers.Members() {
			variable := fmt.Sprint(headerVariable, i+1)
			rename(header, variable)
			flags = append(flags, "--header", header.Key+": $"+variable) // with no braces, which the client would fill in
		}
	}
	if bearer := s.Get(bearerKey); bearer != nil {
		rename(bearer, forwardKey)
		s.doc.Replace(bearer, inplace.List(s.doc.Source(bearer)))
		flags = append(flags, "--header", bearerHeader+bearer.Text)
	}
	return append(flags, "--url")
}

// makeRemote undoes makeLocal, or says why it cannot without losing an edit.
func makeRemote(s server, spellings map[string]string) (obstacle string) {
	headerOf := make(map[string]string) // by variable
	flags, forwarded := s.flags(), s.Get(forwardKey)
	hasBearer := false
	for i, flag := range flags[:len(flags)-1] {
		if flag.Text != "--header" {
			continue
		}
		line := flags[i+1].Text
		if name, variable, _ := strings.Cut(line, ": $"); s.env.Get(variable) != nil {
			headerOf[variable] = name
		} else if len(forwarded.Elements()) == 1 && line == bearerHeader+forwarded.Children[0].Text {
			hasBearer = true
		} else {
			return "a header was added to its arguments; remove that first"
		}
	}
	if len(headerOf) != len(s.env.Members()) || hasBearer != (forwarded != nil) {
		return "it was given a variable, which a URL cannot have; remove that first"
	}
	rename := func(member *inplace.Node, usual string) {
		s.doc.Rename(member, cmp.Or(spellings[member.Key], s.doc.Key(usual)))
	}
	rename(s.command, append(slices.Clip(s.client.urlKeys), "url")[0])
	if kind := s.Get("type"); kind != nil {
		s.doc.Replace(kind, cmp.Or(spellings["type"], inplace.Quote("http")))
	}
	if s.env != nil {
		rename(s.env, s.client.headers)
	}
	for _, variable := range s.env.Members() {
		if name := headerOf[variable.Key]; strings.Trim(spellings[variable.Key], `"'`) == name {
			rename(variable, name)
		} else {
			s.doc.Rename(variable, s.doc.Key(name)) // the user has changed it
		}
	}
	if hasBearer {
		rename(forwarded, bearerKey)
		s.doc.Replace(forwarded, s.doc.Source(forwarded.Children[0]))
	}
	return ""
}
