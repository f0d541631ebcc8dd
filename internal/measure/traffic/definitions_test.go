package traffic_test

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/model/price"
	"github.com/tokpare/tokpare/token/o200k"
)

// listed returns a definition of 1,000 tokens, or 400 trimmed and 50 in brief.
func listed(server, tool, level, client string) meter.Definition {
	d := meter.Definition{Time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Before: meter.Size{Tokens: 1000}, TrimTokens: 400, BriefTokens: 50}
	d.Server, d.Tool, d.Profile, d.Policy = server, tool, client, policy.Rule{Definition: level}.Stored()
	d.After.Tokens = map[string]int{"": 1000, policy.Trim: 400, policy.Brief: 50}[level]
	return d
}

// reportWith is on six calls to s/search, in two conversations.
func reportWith(t *testing.T, definitions ...meter.Definition) *traffic.Report {
	t.Helper()
	var calls []meter.Call
	for _, hour := range []int{0, 0, 0, 5, 5, 5} {
		calls = append(calls, recorded("search", asText(flat(40)), policy.Rule{}, hour))
	}
	s, ledger := storeOf(t, calls...), traffic.NewLedger(traffic.Options{})
	for _, err := range []error{s.Record(t.Context(), nil, definitions), ledger.AddStore(t.Context(), s)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return ledger.Report(traffic.ReportOptions{Tokenizer: o200k.Encoding(), Model: &compare.Model{Price: new(must(price.Parse("3,15,0.5,4")))}})
}

func TestBillIsWhatEachRequestWouldSend(t *testing.T) {
	r := reportWith(t, listed("s", "search", "", ""), listed("s", "purge", "", ""))
	var first, again int
	for range 2 {
		context := 0
		for _, added := range append([]int{2000}, slices.Repeat([]int{r.Total.Tokens / 6}, 3)...) {
			first, again, context = first+added, again+context, context+added
		}
	}
	b := r.Bill
	if b.Requests != 8 || b.Total.NewTokens != first || b.Total.RereadTokens != again || b.Definitions.SavedTokens != 8*1200 ||
		math.Abs(b.Total.Cost.Dollars-(4*float64(first)+0.5*float64(again))/1e6) > 1e-12 || math.Abs(b.PerMonth.Dollars-144*b.Total.Cost.Dollars) > 1e-9 {
		t.Errorf("%+v, want %d new tokens and %d read again", b, first, again)
	}
}

func TestPolicyTrimsEveryToolAndOffersToHide(t *testing.T) {
	r := reportWith(t, listed("s", "search", "", ""), listed("s", "purge all", "", ""))
	text, _ := r.Policy()
	file := must(policyfile.Parse("", text))
	for _, tool := range []string{"search", "purge all", "unseen"} {
		if rule := file.Rule("s", tool); rule.Definition != policy.Trim || (rule.Format != "") != (tool == "search") {
			t.Errorf("%s gets %s in\n%s", tool, rule, text)
		}
	}
	uncommented := regexp.MustCompile(`# (.*definition: hide)`).ReplaceAll(text, []byte("$1"))
	if file := must(policyfile.Parse("", uncommented)); file.Rule("s", "purge all").Definition != policy.Hide || file.Rule("s", "search").Definition != policy.Trim {
		t.Errorf("uncommented:\n%s", uncommented)
	}
	if page := strings.Join(strings.Fields(drawn(r)), " "); !strings.Contains(page, "trim would save 1,200 of the 2,000") || !strings.Contains(page, "without purge all") {
		t.Error(page)
	}
}

func TestPolicyKeepsTheLevelsInForce(t *testing.T) {
	for _, definitions := range [][]meter.Definition{
		{listed("s", "search", policy.Brief, ""), listed("s", "purge", policy.Hide, ""), listed("other", "purge", policy.Trim, ""), listed("s", "plan", policy.Brief, "")},
		{listed("s", "search", policy.Brief, ""), listed("s", "purge", policy.Hide, "")},
		{listed("s", "search", policy.Trim, "")},
	} {
		r := reportWith(t, definitions...)
		text, _ := r.Policy()
		for _, d := range definitions {
			if got, want := must(policyfile.Parse("", text)).Rule(d.Server, d.Tool), policyfile.ParseRule(d.Policy); got.Definition != want.Definition || r.AdvisesTrim() {
				t.Errorf("%s/%s went from %s to %s in\n%s", d.Server, d.Tool, want, got, text)
			}
		}
	}
}

func TestAClientThatDefersPaysOnlyForWhatItCalls(t *testing.T) {
	r := reportWith(t, listed("s", "search", "", "claude-code"), listed("s", "purge", "", "claude-code"))
	if s := r.Servers[0]; !s.Deferred || s.Hide != nil || r.Bill.Definitions.NewTokens != 2*1000 {
		t.Errorf("%+v, billed as %+v", s, r.Bill.Definitions)
	}
}
