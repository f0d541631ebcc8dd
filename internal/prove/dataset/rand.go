package dataset

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"time"
)

// Rand is a seeded source of sample values.
type Rand struct{ *rand.Rand }

// NewRand returns the stream of a seed and a name. Streams of different names
// are independent, so drawing more from one never changes another.
func NewRand(seed uint64, name string) Rand {
	h := fnv.New64a()
	h.Write([]byte(name))
	return Rand{rand.New(rand.NewPCG(seed, h.Sum64()))}
}

// Pick returns one of the choices, of which there must be some.
func Pick[T any](r Rand, choices []T) T { return choices[r.IntN(len(choices))] }

// between includes both ends.
func (r Rand) between(low, high int) int { return low + r.IntN(high-low+1) }

func (r Rand) chance(percent int) bool { return r.IntN(100) < percent }

// word returns one of the words that spaces separate.
func (r Rand) word(words string) string { return Pick(r, strings.Fields(words)) }

// phrase returns one of the phrases that bars separate.
func (r Rand) phrase(phrases string) string { return Pick(r, strings.Split(phrases, "|")) }

const (
	givenNames = "Aiko Amara Boris Carmen Chidi Dalia Emil Farah Goran Hana Ines Jonas Kavya Leila Mateo Nadia " +
		"Omar Priya Quinn Rosa Soren Tariq Uma Viktor Wanda Xavier Yusuf Zofia Marta Felix Noor Liam"
	familyNames = "Abara Berg Costa Dimitrov Eze Fischer Garcia Haddad Ito Jensen Kowalski Lindqvist Moreau Novak " +
		"Okafor Patel Rossi Silva Tanaka Ueda Varga Walsh Yilmaz Zhang Brennan Duarte Holm Mendez"
	departments = "Engineering Sales Marketing Finance Support Operations"
	products    = "Desk Lamp|Steel Kettle|Wool Blanket|Travel Mug|Notebook Set|Phone Stand|Cutting Board|Wall Clock|" +
		"Water Filter|Canvas Bag|Yoga Mat|Bike Light"
)

func (r Rand) person() string { return r.word(givenNames) + " " + r.word(familyNames) }

// email returns an address for a name, which the number makes unique.
func (r Rand) email(name string, number int) string {
	local := strings.ToLower(strings.ReplaceAll(name, " ", "."))
	return fmt.Sprintf("%s%d@example.%s", local, number, r.word("com org net"))
}

// day returns the midnight that is n days into 2025.
func day(n int) time.Time { return time.Date(2025, 1, 1+n, 0, 0, 0, 0, time.UTC) }

// moment returns a timestamp between two days.
func (r Rand) moment(first, last int) string {
	return day(r.between(first, last)).Add(time.Duration(r.IntN(86400)) * time.Second).Format(time.RFC3339)
}
