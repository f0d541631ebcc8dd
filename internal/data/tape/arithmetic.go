package tape

import (
	"bytes"
	"cmp"
	"math/big"
)

// These work on the digits of JSON numbers, so they are exact at any size, and
// an enormous exponent costs nothing.

// CompareNumbers orders two JSON numbers by value, as [cmp.Compare] does.
func CompareNumbers(a, b []byte) int {
	x, _ := parseDecimal(nil, a)
	y, _ := parseDecimal(nil, b)
	if x.sign() != y.sign() {
		return cmp.Compare(x.sign(), y.sign())
	}
	return x.sign() * cmp.Or(cmp.Compare(x.point, y.point), bytes.Compare(x.digits, y.digits))
}

// IsWhole reports whether a JSON number has no fraction: 1.0 and 1e3 have none.
func IsWhole(number []byte) bool {
	var buf [32]byte
	d, _ := parseDecimal(buf[:0], number)
	return d.sign() == 0 || d.exponent() >= 0
}

// IsMultiple reports whether a JSON number is a whole multiple of another,
// which must not be zero.
func IsMultiple(number, of []byte) bool {
	x, _ := parseDecimal(nil, number)
	y, _ := parseDecimal(nil, of)
	shift := x.exponent() - y.exponent()
	if x.sign() == 0 || shift < 0 {
		return x.sign() == 0
	}
	ten, remainder := big.NewInt(10), new(big.Int)
	divisor, _ := new(big.Int).SetString(string(y.digits), 10)
	for _, digit := range x.digits {
		remainder.Mul(remainder, ten).Add(remainder, big.NewInt(int64(digit-'0'))).Mod(remainder, divisor)
	}
	remainder.Mul(remainder, new(big.Int).Exp(ten, big.NewInt(shift), divisor))
	return remainder.Mod(remainder, divisor).Sign() == 0
}

func (d decimal) sign() int {
	switch {
	case len(d.digits) == 0:
		return 0
	case d.negative:
		return -1
	}
	return 1
}

// exponent is the power of ten by which the digits, as an integer, are scaled.
func (d decimal) exponent() int64 { return d.point - int64(len(d.digits)) }
