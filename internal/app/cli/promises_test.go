package cli

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/experiment/tokens"
	"github.com/tokpare/tokpare/internal/prove/proof"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/internal/relay/clients"
)

func TestCommandsAndFlagsAreAsPromised(t *testing.T) {
	offered := flagLines(newRootCommand(&app{}))
	for _, id := range format.IDs() {
		offered = append(offered, "format "+id)
	}
	testenv.CheckPromises(t, "testdata/promised-flags.txt", offered, *update)
}

func flagLines(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		// A switch is promised too: were it to take a value, it would swallow the next argument.
		line := cmd.CommandPath() + " --" + f.Name
		if f.NoOptDefVal == "" {
			line += " VALUE"
		}
		if lines = append(lines, line); f.Shorthand != "" {
			lines = append(lines, line+" is -"+f.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, flagLines(sub)...)
	}
	return lines
}

func TestJSONMembersAreAsPromised(t *testing.T) {
	var offered []string
	for output, result := range map[string]any{
		"compare":          compare.Report{},
		"status":           clients.Status{},
		"import":           importResult{},
		"prune":            pruneResult{},
		"report":           traffic.Report{},
		"bench tokens":     tokens.Report{},
		"bench retrieval":  scorecard.RetrievalReport{},
		"bench generation": scorecard.GenerationReport{},
		"bench agent":      scorecard.AgentReport{},
		"bench --dry-run":  experiment.Forecast{},
		"prove":            proof.Report{},
		"prove --dry-run":  proof.Forecast{},
		"stored trial":     trial.Trial{},
		"stored call":      trial.Call{},
	} {
		offered = append(offered, memberLines(output+" ", reflect.TypeOf(result), nil)...)
	}
	testenv.CheckPromises(t, "testdata/promised-json.txt", offered, *update)
}

// memberLines lists the path and JSON type of each member. The few types that
// write themselves are held by the scripts in testdata/script.
func memberLines(path string, t reflect.Type, outer []reflect.Type) (lines []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return memberLines(path, t.Elem(), outer)
	case kind == reflect.String || t == reflect.TypeFor[time.Time]():
		return []string{path + " string"}
	case bind.WritesItself(t) || kind == reflect.Interface || slices.Contains(outer, t):
		return []string{path}
	case kind == reflect.Slice || kind == reflect.Array:
		return memberLines(path+"[]", t.Elem(), outer)
	case kind == reflect.Map:
		return memberLines(path+".*", t.Elem(), outer)
	case kind == reflect.Bool:
		return []string{path + " boolean"}
	case kind != reflect.Struct:
		return []string{path + " number"}
	}
	for _, f := range bind.Fields(t) {
		if f.Name != strings.ToLower(f.Name) {
			panic(path + "." + f.Name + " is not snake_case")
		}
		lines = append(lines, memberLines(path+"."+f.Name, f.Type, append(outer, t))...)
	}
	return lines
}
