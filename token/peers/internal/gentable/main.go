// Command gentable writes a built-in encoding's table to a file.
// It is run by "go generate ./token/...".
package main

import (
	"log"
	"os"

	"github.com/tokpare/tokpare/token/peers/internal/tiktoken"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: gentable NAME FILE")
	}
	name, file := os.Args[1], os.Args[2]
	table, err := tiktoken.Table(name)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(file, table, 0o644); err != nil {
		log.Fatal(err)
	}
}
