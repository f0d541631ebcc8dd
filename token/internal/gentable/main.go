// Command gentable writes a built-in encoding's table to NAME.bin.
// It is run by "go generate ./token/...".
package main

import (
	"log"
	"os"

	"github.com/tokpare/tokpare/token/internal/tiktoken"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gentable NAME")
	}
	name := os.Args[1]
	table, err := tiktoken.Table(name)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(name+".bin", table, 0o644); err != nil {
		log.Fatal(err)
	}
}
