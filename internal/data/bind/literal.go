package bind

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// appendLiteral appends the JSON of a boolean or a number.
func appendLiteral(dst []byte, p *plan, v reflect.Value) (tape.Kind, []byte, error) {
	switch {
	case isInt(p.kind):
		return tape.Number, strconv.AppendInt(dst, v.Int(), 10), nil
	case p.kind == reflect.Bool:
		return tape.Bool, strconv.AppendBool(dst, v.Bool()), nil
	case isUint(p.kind):
		return tape.Number, strconv.AppendUint(dst, v.Uint(), 10), nil
	case isFloat(p.kind):
		f := v.Float()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return 0, nil, fmt.Errorf("cannot encode %v, which is not a JSON number", f)
		}
		return tape.Number, AppendFloat(dst, f, p.kind == reflect.Float32), nil
	case p.typ == numberType:
		if dst = append(dst, cmp.Or(v.String(), "0")...); !tape.IsNumber(dst) {
			return 0, nil, fmt.Errorf("cannot encode %s as a number", tape.Excerpt(dst))
		}
		return tape.Number, dst, nil
	}
	return 0, nil, fmt.Errorf("cannot encode a value of type %s", p.typ)
}

// AppendFloat writes the shortest digits that read back as f, laid out as in JavaScript.
func AppendFloat(dst []byte, f float64, single bool) []byte {
	size, small, large := 64, 1e-6, 1e21
	if single {
		size, small, large = 32, float64(float32(small)), float64(float32(large))
	}
	abs := math.Abs(f)
	if !single && 1 <= abs && abs < 1e12 {
		// Prices and most measurements have two decimals at most. Fifteen digits
		// always survive a float64, so if these read back they are the shortest.
		if cents := int64(abs*100 + 0.5); float64(cents)/100 == abs {
			return appendCents(dst, f < 0, cents)
		}
	}
	if abs == 0 || small <= abs && abs < large {
		return strconv.AppendFloat(dst, f, 'f', -1, size)
	}
	var buf [32]byte
	return tape.AppendCanonical(dst, strconv.AppendFloat(buf[:0], f, 'e', -1, size))
}

func appendCents(dst []byte, negative bool, cents int64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = strconv.AppendInt(dst, cents/100, 10)
	switch tenths, hundredths := byte(cents/10%10), byte(cents%10); {
	case hundredths != 0:
		return append(dst, '.', '0'+tenths, '0'+hundredths)
	case tenths != 0:
		return append(dst, '.', '0'+tenths)
	}
	return dst
}

// setNumber stores a JSON number, and reports false if it does not fit.
func setNumber(v reflect.Value, p *plan, text []byte) bool {
	switch {
	case isInt(p.kind):
		n, err := parseInt(text)
		if err != nil || v.OverflowInt(n) {
			return false
		}
		v.SetInt(n)
	case isUint(p.kind):
		n, err := strconv.ParseUint(string(text), 10, 64)
		if err != nil || v.OverflowUint(n) {
			return false
		}
		v.SetUint(n)
	case isFloat(p.kind):
		f, ok := parseFloat(text, p.kind == reflect.Float32)
		if !ok {
			return false
		}
		v.SetFloat(f)
	case p.typ == numberType:
		v.SetString(string(text))
	default:
		return false
	}
	return true
}

func parseInt(text []byte) (n int64, err error) {
	for i, c := range text {
		if c -= '0'; c > 9 || i == 18 {
			return strconv.ParseInt(string(text), 10, 64)
		}
		n = 10*n + int64(c)
	}
	if len(text) == 0 {
		return 0, strconv.ErrSyntax
	}
	return n, nil
}

func parseFloat(text []byte, single bool) (f float64, ok bool) {
	size := 32
	if !single {
		if f, ok = parseShortDecimal(text); ok {
			return f, true
		}
		size = 64
	}
	f, err := strconv.ParseFloat(string(text), size)
	return f, err == nil
}

// parseShortDecimal reads up to 15 digits with no sign or exponent. They and
// their power of ten are exact in a float64, so one division rounds correctly.
func parseShortDecimal(text []byte) (f float64, ok bool) {
	if len(text) > 15 {
		return 0, false
	}
	digits, decimals := int64(0), 0
	for i, c := range text {
		if c == '.' {
			decimals = len(text) - 1 - i
		} else if c -= '0'; c < 10 {
			digits = 10*digits + int64(c)
		} else {
			return 0, false
		}
	}
	return float64(digits) / math.Pow10(decimals), true
}
