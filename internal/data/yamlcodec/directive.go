package yamlcodec

import "bytes"

// asVersion11 respells each "%YAML 1.2" as 1.1, the only version that the library
// lets a text declare. It reads both alike, and the types of scalars are ours.
func asVersion11(text []byte) []byte {
	if !bytes.Contains(text, []byte("%YAML")) {
		return text
	}
	text = bytes.Clone(text)
	beforeDocument := true
	for line := range bytes.Lines(text) {
		if beforeDocument && line[0] == '%' {
			if fields := bytes.Fields(line); len(fields) > 1 && string(fields[0]) == "%YAML" && string(fields[1]) == "1.2" {
				fields[1][2] = '1'
			}
		} else if !isBlankOrComment(line) {
			beforeDocument = bytes.HasPrefix(line, []byte("...")) && isBlankOrComment(line[3:])
		}
	}
	return text
}
