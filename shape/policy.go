package shape

import (
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
)

// A Policy says how to shape each tool's results and definition. It never
// changes, and may be shared. The zero Policy changes nothing.
type Policy policy.File

// ParsePolicy reads the text of a policy file, which is YAML or JSON. Its error
// lists every fault, each with its line and column.
func ParsePolicy(text []byte) (*Policy, error) {
	file, err := policyfile.Parse("", text)
	return (*Policy)(file), err
}

// Auto returns the policy that is safe for any tool. It leaves nothing out,
// never makes a result dearer, and does not respell files or diffs.
func Auto() *Policy { return (*Policy)(policy.Auto()) }
