package cli

import (
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/shape"
)

// loadPolicy reads a policy file.
func loadPolicy(path string) (*shape.Policy, error) {
	parsed, err := input.LoadSettings(path)
	if err != nil {
		return nil, err
	}
	file, err := policyfile.Read(parsed)
	return (*shape.Policy)(file), err
}

// loadPolicyOrAuto is for the commands that use the automatic policy when given none.
func loadPolicyOrAuto(path string) (*shape.Policy, error) {
	if path == "" {
		return shape.Auto(), nil
	}
	return loadPolicy(path)
}
