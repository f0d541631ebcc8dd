package input

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// decode returns r's text as UTF-8. A byte-order mark outranks the name, which
// is often given for several files at once.
func decode(r *bufio.Reader, name string) (io.Reader, error) {
	head, err := peek(r)
	if err != nil {
		return nil, err
	}
	if marked, size := byteOrderMark(head); size > 0 {
		name = marked
		// A program that adds a mark to text that had one leaves two.
		for mark := bytes.Clone(head[:size]); bytes.HasPrefix(head, mark); head = head[size:] {
			_, _ = r.Discard(size) // they are in the buffer
		}
	} else if name == "" {
		name = wideEncoding(head)
	}
	enc, err := lookupEncoding(name)
	if err != nil || enc == unicode.UTF8 {
		return r, err
	}
	replacement, _ := enc.NewEncoder().Bytes([]byte(replacementCharacter)) // most encodings have none
	return located(r, strictDecoder{enc.NewDecoder(), name, replacement}), nil
}

func byteOrderMark(head []byte) (encoding string, size int) {
	for _, mark := range [...]struct{ bytes, encoding string }{
		{"\xEF\xBB\xBF", "utf-8"},
		{"\xFF\xFE\x00\x00", "utf-32le"},
		{"\x00\x00\xFE\xFF", "utf-32be"},
		{"\xFF\xFE", "utf-16le"},
		{"\xFE\xFF", "utf-16be"},
	} {
		if bytes.HasPrefix(head, []byte(mark.bytes)) {
			return mark.encoding, len(mark.bytes)
		}
	}
	return "", 0
}

// wideEncoding knows UTF-16 and UTF-32 without a mark by the zero bytes in
// their first characters (RFC 4627 §3).
func wideEncoding(head []byte) string {
	var pattern []byte
	for _, c := range head[:min(len(head), 4)] {
		pattern = append(pattern, "0x"[min(c, 1)])
	}
	switch string(pattern) {
	case "x000":
		return "utf-32le"
	case "000x":
		return "utf-32be"
	case "x0x0", "x0":
		return "utf-16le"
	case "0x0x", "0x":
		return "utf-16be"
	}
	return "utf-8"
}

// CheckEncoding reports whether [Options.Encoding] may be set to name.
func CheckEncoding(name string) error {
	_, err := lookupEncoding(name)
	return err
}

// lookupEncoding takes IANA's names, and those that Python and iconv add.
func lookupEncoding(name string) (encoding.Encoding, error) {
	switch plain := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)); {
	case plain == "utf8" || plain == "utf8sig" || plain == "ascii":
		return unicode.UTF8, nil
	case plain == "utf16le" || plain == "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case plain == "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case plain == "utf32le" || plain == "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), nil
	case plain == "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), nil
	case plain == "cp932" || plain == "sjis" || plain == "shiftjis":
		name = "shift_jis"
	case plain == "macroman":
		name = "macintosh"
	case plain == "latin1":
		name = plain
	case strings.HasPrefix(plain, "cp125"):
		name = "windows-" + plain[len("cp"):]
	}
	enc, err := ianaindex.IANA.Encoding(name)
	if err != nil || enc == nil {
		return nil, fmt.Errorf("unknown encoding %q; use a name such as windows-1252, iso-8859-15, macintosh, shift_jis or gbk", name)
	}
	return enc, nil
}
