package scorecard

import (
	"slices"

	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Split divides trials into the sets that [Build] takes. Where a set has several
// trials of one case, arm, model and repeat, it keeps the last. A trial of an
// agent's baseline may be in several sets.
func Split(trials Trials) []Trials {
	var sets []Trials
	trials = trials.Where(func(t *trial.Trial) bool { return t.Experiment != Prove })
	for _, setup := range trials.groupBy(func(t *trial.Trial) string { return t.Experiment + " " + t.Setup.String() }) {
		for _, set := range splitByContent(setup.Trials) {
			var latest Trials
			for _, same := range set.groupBy(func(t *trial.Trial) string { return t.Arm + "\x00" + slotOf(t) }) {
				latest = append(latest, same.Trials[len(same.Trials)-1])
			}
			sets = append(sets, latest)
		}
	}
	return sets
}

// Join returns each trial of the sets once.
func Join(sets []Trials) Trials {
	seen := map[*trial.Trial]bool{}
	return slices.Concat(sets...).Where(func(t *trial.Trial) bool {
		defer func() { seen[t] = true }()
		return !seen[t]
	})
}

// splitByContent gives each task file a set, and each earlier version of a policy
// another. The baseline's trials go wherever their very task was run.
func splitByContent(trials Trials) (sets []Trials) {
	if trials[0].Experiment != Agent {
		return []Trials{trials}
	}
	latest := map[string]*trial.Trial{}
	for _, t := range trials {
		if known := latest[t.Arm]; known == nil || !t.Time.Before(known.Time) {
			latest[t.Arm] = t
		}
	}
	version := func(t *trial.Trial) string {
		if t.Arm == PolicyOff {
			return ""
		} else if rules := t.Labels[trial.Rules]; rules != latest[t.Arm].Labels[trial.Rules] {
			return t.Labels[trial.Tasks] + " of " + t.Arm + " as " + rules
		}
		return t.Labels[trial.Tasks] + " as it is"
	}
	placed := map[*trial.Trial]bool{}
	for _, g := range trials.groupBy(version) {
		tasks := map[[2]string]bool{}
		for _, t := range g.Trials {
			tasks[[2]string{t.Case, t.Labels[trial.Task]}] = true
		}
		sets = append(sets, trials.Where(func(t *trial.Trial) bool {
			// A trial with no digest of its task has only the name to go by.
			belongs := version(t) == g.Name || t.Arm == PolicyOff &&
				(t.Labels[trial.Tasks] == g.Trials[0].Labels[trial.Tasks] || tasks[[2]string{t.Case, t.Labels[trial.Task]}] || tasks[[2]string{t.Case, ""}])
			placed[t] = placed[t] || belongs
			return belongs
		}))
	}
	for _, g := range trials.Where(func(t *trial.Trial) bool { return !placed[t] }).groupBy(func(t *trial.Trial) string { return t.Labels[trial.Tasks] + " alone" }) {
		sets = append(sets, g.Trials)
	}
	return sets
}
