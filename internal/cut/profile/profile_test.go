package profile

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFind(t *testing.T) {
	for name, want := range map[string]string{
		"structured": "structured", "claude-ai": "claude-desktop", "codex-mcp-client": "codex",
		"Visual Studio Code - Insiders": "vscode", "home-made": "",
	} {
		if got := Find(name).ID; got != want {
			t.Errorf("%s has the profile %q, want %q", name, got, want)
		}
	}
	if _, err := Lookup("home-made"); err == nil || !strings.Contains(err.Error(), "claude-code") {
		t.Errorf("got %v, want an error that lists the profiles", err)
	}
}

type byteCounter struct{}

func (byteCounter) Count(text []byte) int { return len(text) }

func TestCutFitsEachLimit(t *testing.T) {
	text := "start" + strings.Repeat("é", 100_000) + "end"
	for _, c := range clients {
		shown, cut := c.Cut(text, byteCounter{})
		if cut != (c.Limit != Size{}) || cut != strings.Contains(shown, "not shown") || c.Exceeds(Size{len(shown), len(shown)}) || !utf8.ValidString(shown) {
			t.Errorf("%s shows %d bytes, and cut is %v", c.ID, len(shown), cut)
		}
		if strings.HasSuffix(shown, "end") != (c.keepsEnd || !cut) {
			t.Errorf("%s ends in %q", c.ID, shown[len(shown)-10:])
		}
	}
}
