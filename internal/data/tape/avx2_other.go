//go:build !amd64 || purego

package tape

func run(*fastParser, int) int { return atFault }

func unescapeShort(_, _ []byte) (written, read int) { return 0, 0 }
