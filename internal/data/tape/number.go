package tape

import (
	"bytes"
	"strconv"
)

// NumberEnd returns the offset after the longest JSON number that starts at
// src[start], or start if none does.
func NumberEnd(src []byte, start int) int {
	i := start
	if i < len(src) && src[i] == '-' {
		i++
	}
	end := digitsEnd(src, i)
	if end == i {
		return start
	}
	if src[i] == '0' {
		end = i + 1
	}
	if end+1 < len(src) && src[end] == '.' && isDigit(src[end+1]) {
		end = digitsEnd(src, end+2)
	}
	if end+1 < len(src) && src[end]|0x20 == 'e' {
		if i = end + 1; src[i] == '+' || src[i] == '-' {
			i++
		}
		if exponentEnd := digitsEnd(src, i); exponentEnd > i {
			end = exponentEnd
		}
	}
	return end
}

// IsNumber reports whether all of text is a JSON number.
func IsNumber(text []byte) bool { return len(text) > 0 && NumberEnd(text, 0) == len(text) }

func isDigit(c byte) bool { return c-'0' < 10 }

func digitsEnd(src []byte, i int) int {
	for i < len(src) && isDigit(src[i]) {
		i++
	}
	return i
}

// IsCanonical reports whether text is a JSON number that [AppendCanonical]
// would leave alone, judging quickly: it may say no where it could say yes.
func IsCanonical(text []byte) bool {
	i := 0
	if len(text) > 1 && text[0] == '-' {
		i++
	}
	point := digitsEnd(text, i)
	if point == i || text[i] == '0' && point > i+1 {
		return false
	}
	if point == len(text) {
		return i == 0 || text[i] != '0'
	}
	return text[point] == '.' && text[len(text)-1]-'1' < 9 && digitsEnd(text, point+1) == len(text) &&
		(text[i] != '0' || !bytes.HasPrefix(text[point:], []byte(".000000")))
}

// AppendCanonical appends a JSON number in TOON's canonical form (§2), working
// on its digits so that none is lost. The layout is JavaScript's, except that
// a number written out in full stays so if it is very large or has more digits
// than a float holds.
func AppendCanonical(dst, number []byte) []byte {
	if IsCanonical(number) {
		return append(dst, number...)
	}
	var buf [32]byte
	d, ok := parseDecimal(buf[:0], number)
	switch {
	case len(d.digits) == 0:
		return append(dst, '0')
	case !ok:
		return append(dst, number...)
	case d.negative:
		dst = append(dst, '-')
	}
	const floatDigits = 17
	inFull := !bytes.ContainsAny(number, "eE")
	if -6 < d.point && d.point <= 21 || inFull && (d.point > 0 || len(d.digits) > floatDigits) {
		return d.appendPlain(dst)
	}
	return d.appendScientific(dst)
}

// SameNumber reports whether two JSON numbers have the same value.
func SameNumber(a, b []byte) bool {
	x, xOK := parseDecimal(nil, a)
	y, yOK := parseDecimal(nil, b)
	if len(x.digits) == 0 || len(y.digits) == 0 {
		return len(x.digits) == len(y.digits)
	}
	if !xOK || !yOK {
		return bytes.Equal(a, b)
	}
	return x.negative == y.negative && x.point == y.point && bytes.Equal(x.digits, y.digits)
}

// A decimal is 0.digits × 10^point, with no zero at either end of digits.
type decimal struct {
	negative bool
	digits   []byte
	point    int64
}

// parseDecimal reports false if the exponent is too large to compute with.
func parseDecimal(buf, number []byte) (d decimal, ok bool) {
	number, d.negative = bytes.CutPrefix(number, []byte("-"))
	ok = true
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		exponent, err := strconv.ParseInt(string(number[e+1:]), 10, 62)
		number, d.point, ok = number[:e], exponent, err == nil
	}
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	significant := bytes.TrimLeft(append(append(buf, whole...), fraction...), "0")
	d.point += int64(len(significant) - len(fraction))
	d.digits = bytes.TrimRight(significant, "0")
	return d, ok
}

func (d decimal) appendPlain(dst []byte) []byte {
	switch point := int(d.point); {
	case point <= 0:
		return append(appendZeros(append(dst, "0."...), -point), d.digits...)
	case point >= len(d.digits):
		return appendZeros(append(dst, d.digits...), point-len(d.digits))
	default:
		dst = append(append(dst, d.digits[:point]...), '.')
		return append(dst, d.digits[point:]...)
	}
}

func (d decimal) appendScientific(dst []byte) []byte {
	dst = append(dst, d.digits[0])
	if len(d.digits) > 1 {
		dst = append(append(dst, '.'), d.digits[1:]...)
	}
	if dst = append(dst, 'e'); d.point > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, d.point-1, 10)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
