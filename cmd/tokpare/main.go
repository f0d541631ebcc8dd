// Tokpare measures what structured data costs a language model, cuts that
// cost, and checks that the model still gets it right. See "tokpare --help".
package main

import (
	"os"

	"github.com/tokpare/tokpare/internal/app/cli"
)

func main() {
	os.Exit(cli.Main())
}
