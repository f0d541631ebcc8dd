package llm

import (
	"os"
	"strings"
)

const (
	redacted       = "[key]"
	shortestSecret = 12 // a placeholder such as "ollama" may well be a word of a text
)

// redact removes the key from text that a server may have echoed it in.
func (c *Client) redact(text string) string {
	if len(c.key) < len("none") { // a placeholder such as "x" would only garble the text
		return text
	}
	return strings.ReplaceAll(text, c.key, redacted)
}

// RedactKeys removes every provider's key from the output of a program that
// shares our environment, before that is stored or shown to a model.
func RedactKeys(text string) string {
	for _, p := range providers {
		for _, variable := range p.keys {
			if key := strings.TrimSpace(os.Getenv(variable)); len(key) >= shortestSecret {
				text = strings.ReplaceAll(text, key, redacted)
			}
		}
	}
	return text
}
