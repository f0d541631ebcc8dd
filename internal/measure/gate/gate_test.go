package gate

import (
	"errors"
	"fmt"
	"testing"
)

func TestALimitItselfIsAllowed(t *testing.T) {
	figures := []Figure{{"at", 105}, {"over", 106}, {"new", 1}}
	if got, want := fmt.Sprint(Ceiling(figures, 105)), "[over: 106 tokens is over the ceiling of 105]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	breaches, added, err := Growth(figures, []Figure{{"gone", 9}, {"over", 100}, {"at", 100}}, 5)
	if got, want := fmt.Sprint(breaches, added, err), "[over: grew from 100 to 106 tokens (+6.0%), over the allowed 5%] [new] <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnUnrelatedBaselineIsAnError(t *testing.T) {
	if _, _, err := Growth([]Figure{{"a", 1}}, []Figure{{"b", 1}}, 0); !errors.Is(err, ErrNothingShared) {
		t.Errorf("error %v", err)
	}
}
