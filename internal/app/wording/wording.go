// Package wording names the flag for each setting that a lower package's error can
// advise changing. The commands and the playground share it.
package wording

import "github.com/tokpare/tokpare/internal/base/remedy"

// Flags is what the command line calls each setting.
var Flags = remedy.Names{
	remedy.Format:       "--from",
	remedy.Encoding:     "--encoding",
	remedy.Lenient:      "--no-strict",
	remedy.CSVHeader:    "--csv-header",
	remedy.CSVSeparator: "--csv-separator",
	remedy.CSVDecimal:   "--csv-decimal",
	remedy.MaxSize:      "--max-size",
	remedy.MaxDepth:     "--max-depth",
	remedy.MaxExpansion: "--max-expansion",
	remedy.Schema:       "--schema",

	remedy.ServerURL:      "--url",
	remedy.Header:         "--header",
	remedy.Login:          "tokpare login URL",
	remedy.AllowedHosts:   "--allow-host",
	remedy.AllowedOrigins: "--allow-origin",
	remedy.Store:          "--db",
	remedy.AllRemote:      "--all-remote",

	remedy.Tools:        "--tools",
	remedy.ReadOnly:     "--read-only",
	remedy.ToolTimeout:  "--tool-timeout",
	remedy.SampleTokens: "--sample-tokens",
	remedy.SendKey:      "--send-key",
}
