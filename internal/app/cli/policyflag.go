package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/policy"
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

// checkPolicyFile refuses to overwrite a policy, unless it is as one of the commands wrote it.
func checkPolicyFile(path string, force bool, commands ...string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || force || path == stdoutName {
		return nil //nolint:nilerr // there is nothing to lose, and writing reports any other fault
	}
	const largerThanAnyPolicy = 16 << 20
	if info.Size() < largerThanAnyPolicy {
		text, err := os.ReadFile(path)
		if err != nil || slices.ContainsFunc(commands, func(command string) bool { return policyfile.IsUnedited(text, command) }) {
			return err
		}
	}
	return inFile(path, fmt.Errorf("it was edited, or not written by tokpare %s, and is left as it is; name another file, or replace it with --force", commands[0]))
}

// defaultToAuto is --auto: it gives the automatic rule to the tools that have none.
func defaultToAuto(rules *shape.Policy) {
	if file := (*policy.File)(rules); file.Default == nil {
		file.Default = policy.Auto().Default
	}
}
