package postgres

import (
	"strings"
	"testing"
)

func TestNamesAndErrorsHoldNoPassword(t *testing.T) {
	for _, name := range []string{"PGPORT", "PGOPTIONS", "PGSERVICE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	for address, want := range map[string]string{
		"postgres://ann:s3cret@127.0.0.1:7/calls?sslmode=disable":      "postgres://ann@127.0.0.1:7/calls",
		"postgresql://ann@[::1]/calls?password=s3cret&search_path=t":   "postgres://ann@[::1]:5432/calls?search_path=t",
		"postgres://ann:s3cret%40%2F@127.0.0.1/calls":                  "postgres://ann@127.0.0.1:5432/calls",
		"postgres://ann:12/s3cret@127.0.0.1/calls":                     "ambiguous",
		"postgres://ann:x@s3cret@127.0.0.1/calls":                      "ambiguous",
		"postgres://ann:s3cret#x@127.0.0.1/calls":                      "ambiguous",
		"postgres://ann:s3cret%zz@127.0.0.1/calls":                     "not valid",
		"postgres://ann:s3cret/calls":                                  "not valid",
		"postgres://ann:s3cret@127.0.0.1/calls?sslmode=maybe":          "not valid",
		"postgres://ann:s3cret@127.0.0.1/calls?sslrootcert=absent.pem": "absent.pem",
		"mysql://ann:s3cret@127.0.0.1/calls":                           "a URL such as",
		"host=127.0.0.1 password=s3cret":                               "a URL such as",
	} {
		got, err := Name(address)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
