package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// inputFlags say how to read the user's files. Each flag is checked as it is
// parsed, and sets its part of the options.
type inputFlags struct{ input.Options }

// register adds all of the flags, for a command that reads documents.
func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("from", "read the format `ID`: "+strings.Join(input.Formats(), ", "), func(id string) error {
		f.Format = id
		return input.CheckFormat(id)
	})
	completeFlag(cmd, "from", input.Formats()...)
	f.registerEncoding(cmd)
	flags.BoolVar(&f.Lenient, "no-strict", false, "accept repeated keys, short CSV rows and miscounted TOON")
	f.registerCSV(cmd)
	f.registerLimits(cmd)
}

// registerEncoding adds the one flag of a command that streams plain text.
func (f *inputFlags) registerEncoding(cmd *cobra.Command) {
	cmd.Flags().Func("encoding", "read the legacy encoding `NAME`, such as windows-1252", func(name string) error {
		f.Encoding = name
		return input.CheckEncoding(name)
	})
	completeFlag(cmd, "encoding", "windows-1252", "windows-1251", "iso-8859-15", "macintosh", "shift_jis", "gbk", "euc-kr", "big5")
}

func (f *inputFlags) registerCSV(cmd *cobra.Command) {
	flags := cmd.Flags()
	markFlag(cmd, &f.CSV.Separator, "csv-separator", "cells end at `MARK`", "comma", "semicolon", "tab", "pipe")
	markFlag(cmd, &f.CSV.Decimal, "csv-decimal", "the decimal `MARK`", "point", "comma")
	flags.Func("csv-header", "the header's `LINE`, from 1, or none", func(line string) (err error) {
		if line == "none" {
			f.CSV.HeaderLine = input.NoHeader
			return nil
		}
		f.CSV.HeaderLine, err = parsePositive(line)
		return err
	})
	flags.BoolVar(&f.CSV.AllText, "csv-text", false, "read every cell as text")
}

// registerLimits adds the flags that the errors of [tape.Limits] name.
func (f *inputFlags) registerLimits(cmd *cobra.Command) {
	limit := func(target *int, name, usage string, parse func(string) (int, error)) {
		cmd.Flags().Func(name, usage, func(text string) (err error) {
			*target, err = parse(text)
			return err
		})
	}
	limit(&f.MaxDepth, "max-depth", fmt.Sprintf("allow `N` levels of nesting (default %d)", tape.DefaultMaxDepth), parsePositive)
	limit(&f.MaxBytes, "max-size", fmt.Sprintf("hold documents up to `SIZE` (default %dGiB)", tape.DefaultMaxBytes>>30), parseSize)
	limit(&f.MaxExpansion, "max-expansion", fmt.Sprintf("let aliases grow the input `N` times (default %d)", tape.DefaultMaxExpansion), parsePositive)
}

// markFlag adds a flag whose value is a punctuation mark, by name or as itself.
func markFlag(cmd *cobra.Command, target *byte, flag, usage string, names ...string) {
	marks := map[string]string{"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "point": "."}
	choices := words.List(names, "or")
	cmd.Flags().Func(flag, usage+": "+choices, func(value string) error {
		for _, name := range names {
			if value == name || value == marks[name] || value == `\t` && name == "tab" {
				*target = marks[name][0]
				return nil
			}
		}
		if value == "" { // as a script's unset variable gives
			return nil
		}
		return errors.New("use " + choices)
	})
	completeFlag(cmd, flag, names...)
}

func parsePositive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("use a whole number above 0")
	}
	return n, nil
}

// parseSize reads a number of bytes, as in 4096, 500MB or 1.5GiB.
func parseSize(text string) (int, error) {
	units := map[string]float64{
		"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30,
	}
	text = strings.TrimSuffix(strings.ToLower(text), "b")
	digits := strings.TrimRight(text, "kmgi")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if size := n * units[text[len(digits):]]; err == nil && size >= 1 {
		return int(min(size, math.MaxInt32)), nil
	}
	return 0, errors.New("use a size such as 4096, 500MB or 2GiB")
}
