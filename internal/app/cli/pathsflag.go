package cli

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

// pathsFlag is a list of fields, written as a row of CSV. Spaces around a path are
// dropped unless it is in double quotes, since a key may have some of its own.
type pathsFlag []string

func (f *pathsFlag) Type() string   { return "stringSlice" }
func (f *pathsFlag) String() string { return strings.Join(*f, ",") }

func (f *pathsFlag) Set(list string) error {
	row := csv.NewReader(strings.NewReader(list))
	row.TrimLeadingSpace = true
	paths, err := row.Read()
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	lines := strings.Split(list, "\n")
	for i, path := range paths {
		line, column := row.FieldPos(i)
		if start := lines[line-1]; column > len(start) || start[column-1] != '"' {
			path = strings.TrimSpace(path)
		}
		*f = append(*f, path)
	}
	return nil
}
