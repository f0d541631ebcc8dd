package llm

import (
	"fmt"
	"net/url"
	"strings"
)

// A provider is a service, or a kind of server, that answers for models.
type provider struct {
	name    string
	baseURL string
	keys    []string // environment variables, in order of preference
	wire    wire
	local   bool // users run it themselves, mostly without a key
}

// The providers that need special handling somewhere.
const (
	openAI    = "openai"
	anthropic = "anthropic"
	gemini    = "gemini"
	llamaCPP  = "llamacpp"
	vLLM      = "vllm"
	ollama    = "ollama"
)

var providers = []provider{
	{openAI, "https://api.openai.com/v1", []string{"OPENAI_API_KEY"}, chatWire{}, false},
	{anthropic, "https://api.anthropic.com/v1", []string{"ANTHROPIC_API_KEY"}, anthropicWire{}, false},
	// Version v1 lacks the previews, and aliases such as gemini-flash-latest.
	{gemini, "https://generativelanguage.googleapis.com/v1beta", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, geminiWire{}, false},
	{"openrouter", "https://openrouter.ai/api/v1", []string{"OPENROUTER_API_KEY"}, chatWire{}, false},
	{"nebius", "https://api.tokenfactory.nebius.com/v1", []string{"NEBIUS_API_KEY"}, chatWire{}, false},
	{"xai", "https://api.x.ai/v1", []string{"XAI_API_KEY"}, chatWire{}, false},
	{llamaCPP, "http://127.0.0.1:8080/v1", []string{"LLAMA_API_KEY"}, chatWire{}, true},
	{vLLM, "http://127.0.0.1:8000/v1", []string{"VLLM_API_KEY"}, chatWire{}, true},
	{ollama, "http://127.0.0.1:11434/v1", []string{"OLLAMA_API_KEY"}, chatWire{}, true},
}

// Providers returns the names that may precede a model's.
func Providers() []string {
	names := make([]string, len(providers))
	for i, p := range providers {
		names[i] = p.name
	}
	return names
}

// CanonicalProvider returns the name in [Providers] that name means, or "".
func CanonicalProvider(name string) string {
	switch name = strings.ToLower(name); name {
	case "llama.cpp", "llama-cpp":
		return llamaCPP
	case "google":
		return gemini
	}
	return providerNamed(name).name
}

func providerNamed(name string) provider {
	for _, p := range providers {
		if p.name == name {
			return p
		}
	}
	return provider{}
}

// providerAt returns the hosted provider whose domain holds the address.
func providerAt(address *url.URL) (provider, bool) {
	host := "." + strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	host = strings.Replace(host, ".nebius.ai", ".nebius.com", 1) // its earlier domain
	for _, p := range providers {
		if !p.local && strings.HasSuffix(host, "."+p.domain()) {
			return p, true
		}
	}
	return provider{}, false
}

// domain returns the last two labels of the provider's host, as in openai.com.
func (p provider) domain() string {
	labels := strings.Split(strings.Split(p.baseURL, "/")[2], ".")
	return strings.Join(labels[len(labels)-2:], ".")
}

// parseBaseURL reads the address that stands in for a provider's own. One
// without a path gets the version with which the provider's path ends.
func (p provider) parseBaseURL(text string) (*url.URL, error) {
	if text == "" {
		text = p.baseURL
	}
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the base URL for %s must look like %s", p.name, p.baseURL)
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/chat/completions")
	if address.Path == "" {
		address.Path = p.baseURL[strings.LastIndexByte(p.baseURL, '/'):]
	}
	return address, nil
}

// A Model is a model at a provider.
type Model struct {
	Provider string // one of [Providers]
	Name     string
}

// ParseModel reads PROVIDER:NAME. The name may hold further colons.
func ParseModel(text string) (Model, error) {
	prefix, name, _ := strings.Cut(strings.TrimSpace(text), ":")
	m := Model{Provider: CanonicalProvider(prefix), Name: name}
	if m.Provider == "" || m.Name == "" {
		return Model{}, fmt.Errorf("model %q is not PROVIDER:NAME, as in openai:gpt-5-nano; the providers are %s",
			text, strings.Join(Providers(), ", "))
	}
	return m, nil
}

func (m Model) String() string { return m.Provider + ":" + m.Name }

// Local reports whether the provider is a kind of server that users run.
func (m Model) Local() bool { return providerNamed(m.Provider).local }
