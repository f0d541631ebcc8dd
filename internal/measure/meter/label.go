package meter

import (
	"fmt"
	"strings"
	"unicode"
)

// Labels say whose calls these are. Each is empty unless the user gave it.
type Labels struct {
	User        string `json:"user,omitempty"`
	Host        string `json:"host,omitempty"`
	Environment string `json:"environment,omitempty"`
}

// LabelNames returns the names that [Labels.Set] knows.
func LabelNames() []string { return []string{"user", "host", "environment"} }

// maxLabelBytes is room for any host's name.
const maxLabelBytes = 255

// Set reads pairs such as "user=ann,environment=ci". An empty value clears a label.
func (l *Labels) Set(pairs string) error {
	for pair := range strings.SplitSeq(pairs, ",") {
		name, value, isPair := strings.Cut(pair, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch label := l.named(name); {
		case name == "" && !isPair:
		case !isPair:
			return fmt.Errorf("%q is not a label; write NAME=VALUE, such as user=ann", name)
		case label == nil:
			return fmt.Errorf("there is no label %q; use one of %s", name, strings.Join(LabelNames(), ", "))
		case len(value) > maxLabelBytes || strings.ContainsFunc(value, unicode.IsControl):
			return fmt.Errorf("the label %s must be one line of at most %d bytes", name, maxLabelBytes)
		default:
			*label = value
		}
	}
	return nil
}

// Put sets the label with one of [LabelNames].
func (l *Labels) Put(name, value string) {
	if label := l.named(name); label != nil {
		*label = value
	}
}

// Get returns the label with one of [LabelNames].
func (l Labels) Get(name string) string {
	if label := l.named(name); label != nil {
		return *label
	}
	return ""
}

func (l *Labels) named(name string) *string {
	switch name {
	case "user":
		return &l.User
	case "host":
		return &l.Host
	case "environment":
		return &l.Environment
	}
	return nil
}

// String writes the labels as [Labels.Set] reads them.
func (l Labels) String() string {
	var pairs []string
	for _, name := range LabelNames() {
		if value := l.Get(name); value != "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return strings.Join(pairs, ",")
}

// Or fills the labels that l lacks from others.
func (l Labels) Or(others Labels) Labels {
	for _, name := range LabelNames() {
		if label := l.named(name); *label == "" {
			*label = others.Get(name)
		}
	}
	return l
}
