// Command generate writes the assembly of a package: generate -out FILE PACKAGE.
// It is a module of its own so that nobody who imports tokpare inherits avo.
package main

import (
	"bytes"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("!purego")
	switch os.Args[len(os.Args)-1] {
	case "vector":
		tables := newTables()
		processorQueries()
		tables.classify()
		tables.index()
		tables.utf8()
	case "tape":
		tables := newTables()
		tables.parser()
		tables.unescape()
	case "tooncodec":
		constants := newScalarConstants()
		constants.transcribeScalar()
		constants.lines()
	case "engine":
		sumHits()
	}
	build.Generate()
	if err := includeOffsets(os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// includeOffsets adds the header that names Go's members and constants, which avo cannot.
func includeOffsets(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, bytes.Replace(text, []byte("#include"), []byte("#include \"go_asm.h\"\n#include"), 1), 0o644)
}
