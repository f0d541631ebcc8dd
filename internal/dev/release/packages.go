package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

func (b build) file() file { return file{b.executable(), b.binary, true} }

func (r release) documents() []file {
	return append([]file{{name: "README.md", data: r.readme}}, r.legal...)
}

func (r release) archive(b build) bundle {
	name, extension := fmt.Sprintf("tokpare-%s-%s-%s", r.version, b.os, b.arch), ".tar.gz"
	if b.os == "windows" {
		extension = ".zip"
	}
	return bundle{name + extension, under(name, append(r.documents(), b.file())...)}
}

// wheel installs the binary itself as the script, so no launcher stands
// between it and its caller. The library finds it there.
func (r release) wheel(b build) bundle {
	base := "tokpare-" + r.version
	metadata := fmt.Appendf(nil, "Metadata-Version: 2.4\nName: tokpare\nVersion: %s\nSummary: %s\nLicense-Expression: MIT\n", r.version, summary)
	for _, f := range r.legal {
		metadata = fmt.Appendf(metadata, "License-File: %s\n", f.name)
	}
	metadata = fmt.Appendf(metadata, "Description-Content-Type: text/markdown\n\n%s", r.readme)
	layout := []byte("Wheel-Version: 1.0\nGenerator: tokpare\nRoot-Is-Purelib: false\n")
	for tag := range strings.SplitSeq(b.wheel, ".") {
		layout = fmt.Appendf(layout, "Tag: py3-none-%s\n", tag)
	}
	info := base + ".dist-info"
	files := slices.Concat(
		under(base+".data/scripts", b.file()),
		r.python,
		under(info+"/licenses", r.legal...),
		under(info, file{name: "METADATA", data: metadata}, file{name: "WHEEL", data: layout}),
	)
	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.data))
	}
	record = fmt.Appendf(record, "%s/RECORD,,\n", info)
	return bundle{base + "-py3-none-" + b.wheel + ".whl", append(files, file{name: info + "/RECORD", data: record})}
}
