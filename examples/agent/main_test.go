package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/prove/experiment/agent"
)

type shipments []*shipment

func (ss shipments) where(keep func(*shipment) bool) shipments {
	return slices.DeleteFunc(slices.Clone(ss), func(s *shipment) bool { return !keep(s) })
}

func (ss shipments) each(text func(*shipment) string) (texts []string) {
	for _, s := range ss {
		texts = append(texts, text(s))
	}
	return texts
}

// top returns every shipment that shares the highest figure, so that a tie shows.
func (ss shipments) top(figure func(*shipment) float64) shipments {
	best := slices.MaxFunc(ss, func(a, b *shipment) int { return cmp.Compare(figure(a), figure(b)) })
	return ss.where(func(s *shipment) bool { return figure(s) == figure(best) })
}

// solve works out each task's answer from the data.
func solve(b *broker) map[string][]string {
	all := shipments(b.Shipments)
	id := func(s *shipment) string { return s.ID }
	price := func(s *shipment) float64 { return s.Price }
	note := func(s *shipment) string { return s.Events[len(s.Events)-1].Note }
	status := func(want string) shipments { return all.where(func(s *shipment) bool { return s.Status == want }) }
	carrier := func(want string) func(*shipment) bool { return func(s *shipment) bool { return s.Carrier == want } }
	customer := func(want string) func(*shipment) bool {
		return func(s *shipment) bool { return s.Customer.Name == want }
	}
	heaviest := func(s *shipment) parcel {
		return slices.MaxFunc(s.Parcels, func(a, b parcel) int { return cmp.Compare(a.Weight, b.Weight) })
	}
	contents := func(s *shipment) (names []string) {
		for _, p := range s.Parcels {
			names = append(names, p.Contents)
		}
		return names
	}
	byAge := func(a, b *shipment) int { return cmp.Compare(a.Events[0].At, b.Events[0].At) }
	var gableTotal float64
	for _, s := range all.where(customer("Gable Books")) {
		gableTotal += s.Price
	}
	heavy := all.top(func(s *shipment) float64 { return heaviest(s).Weight })
	answers := map[string][]string{
		"held":               status("held").each(id),
		"delayed":            status("delayed").each(id),
		"oldest-moving":      {slices.MinFunc(status("in_transit"), byAge).ID},
		"dearest-delivered":  {fmt.Sprint(status("delivered").top(price)[0].Price)},
		"marlin-delayed":     status("delayed").where(carrier("Marlin")).each(func(s *shipment) string { return s.Customer.Name }),
		"kestrel-moving":     status("in_transit").where(carrier("Kestrel")).each(id),
		"delivered-to-heron": status("delivered").where(customer("Heron Audio")).each(func(s *shipment) string { return s.Carrier }),
		"newest":             {slices.MaxFunc(all, byAge).ID},
		"cheapest":           all.top(func(s *shipment) float64 { return -s.Price }).each(id),
		"cobalt":             all.where(customer("Cobalt Labs")).each(id),
		"gable-total":        {fmt.Sprintf("%.2f", gableTotal)},
		"why-held":           status("held").each(func(s *shipment) string { return note(s)[strings.LastIndex(note(s), " ")+1:] }),
		"snow":               all.where(func(s *shipment) bool { return strings.Contains(note(s), "snow") }).each(id),
		"held-tracking":      status("held").each(func(s *shipment) string { return fmt.Sprint(s.Tracking) }),
		"held-city":          status("held").each(func(s *shipment) string { return s.Customer.Address.City }),
		"reagents":           all.where(func(s *shipment) bool { return slices.Contains(contents(s), "reagents") }).each(id),
		"heaviest":           append(heavy.each(id), heaviest(heavy[0]).Contents),
		"contents":           contents(all.where(func(s *shipment) bool { return s.ID == "S-402" })[0]),
		"most-docks":         {slices.MaxFunc(b.Depots, func(a, b depot) int { return a.Docks - b.Docks }).City},
		"lyon-opens":         {b.Depots[slices.IndexFunc(b.Depots, func(d depot) bool { return d.City == "Lyon" })].Hours.Opens},
	}
	slug := func(name string) string { return strings.ToLower(strings.Fields(name)[0]) }
	for i, s := range all {
		answers["priced-"+s.ID[2:]] = all.where(func(other *shipment) bool { return other.Price == s.Price }).each(id)
		if i%2 == 0 {
			answers["tracked-"+s.ID[2:]] = all.where(func(other *shipment) bool { return other.Tracking == s.Tracking }).each(id)
		}
		own, carried := all.where(customer(s.Customer.Name)), all.where(carrier(s.Carrier))
		answers["first-for-"+slug(s.Customer.Name)] = []string{slices.MinFunc(own, byAge).ID}
		answers["top-for-"+slug(s.Customer.Name)] = []string{fmt.Sprint(own.top(price)[0].Price)}
		answers["by-"+slug(s.Carrier)] = carried.each(id)
		answers["least-by-"+slug(s.Carrier)] = carried.top(func(s *shipment) float64 { return -s.Price }).each(func(s *shipment) string { return s.Customer.Name })
	}
	return answers
}

func TestTasksExpectWhatTheDataSays(t *testing.T) {
	b, err := newBroker()
	if err != nil {
		t.Fatal(err)
	}
	tasks, err := agent.LoadTasks("tasks.yaml")
	if err != nil {
		t.Fatal(err)
	}
	answers := solve(b)
	if len(tasks) != len(answers) {
		t.Errorf("%d tasks, and %d answers", len(tasks), len(answers))
	}
	for _, task := range tasks {
		if !slices.Equal(task.Contains, answers[task.ID]) {
			t.Errorf("%s expects %q, but the data says %q", task.ID, task.Contains, answers[task.ID])
		}
		for _, fact := range answers[task.ID] {
			if task.Reference != "" && !strings.Contains(task.Reference, fact) {
				t.Errorf("the reference of %s lacks %q", task.ID, fact)
			}
			if strings.Contains(strings.ToLower(task.Prompt), strings.ToLower(fact)) {
				t.Errorf("the prompt of %s gives away %q", task.ID, fact)
			}
		}
	}
}
