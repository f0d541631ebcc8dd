package tape

import (
	"math/big"
	"testing"
)

func TestArithmeticAgreesWithRationals(t *testing.T) {
	numbers := []string{
		"0", "-0.0", "1", "-1", "0.1", "0.3", "0.30000000000000004", "0.01", "19.99", "2.5", "25e-1", "75", "1E2", "-1e-7",
		"9007199254740992", "9007199254740993", "-9007199254740993", "1e40", "12.000",
	}
	for _, a := range numbers {
		x, _ := new(big.Rat).SetString(a)
		if got := IsWhole([]byte(a)); got != x.IsInt() {
			t.Errorf("IsWhole(%s) = %v", a, got)
		}
		for _, b := range numbers {
			y, _ := new(big.Rat).SetString(b)
			if got := CompareNumbers([]byte(a), []byte(b)); got != x.Cmp(y) {
				t.Errorf("CompareNumbers(%s, %s) = %d", a, b, got)
			}
			if y.Sign() != 0 && IsMultiple([]byte(a), []byte(b)) != new(big.Rat).Quo(x, y).IsInt() {
				t.Errorf("IsMultiple(%s, %s) is wrong", a, b)
			}
		}
	}
	if !IsMultiple([]byte("1e999999999999"), []byte("0.25")) || IsMultiple([]byte("1e999999999999"), []byte("3")) {
		t.Error("IsMultiple is wrong for an enormous exponent")
	}
}
