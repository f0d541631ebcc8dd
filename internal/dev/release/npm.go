package main

import (
	"encoding/json"
	"slices"
	"strings"
)

// npmPackage is the library and the command's launcher. Each binary is an optional
// package, of which npm installs the one that fits. Until those are published they
// are named as files, which npm looks for beside this one: by name alone it would
// ask the registry, and get a stranger's.
func (r release) npmPackage() bundle {
	binaries := make(map[string]string)
	for _, b := range r.builds {
		if binaries[b.npmName()] = r.version; !r.forRegistry {
			binaries[b.npmName()] = "file:" + r.npmBinary(b).name
		}
	}
	manifest := map[string]any{"version": r.version, "description": summary, "optionalDependencies": binaries}
	for name, value := range r.manifest {
		manifest[name] = value
	}
	return bundle{"tokpare-" + r.version + ".tgz", under("package", slices.Concat(r.documents(), r.javascript, []file{manifestFile(manifest)})...)}
}

func (p platform) npmName() string { return "@tokpare/" + p.node }

func (r release) npmBinary(b build) bundle {
	system, processor, _ := strings.Cut(b.node, "-")
	manifest := manifestFile(map[string]any{
		"name": b.npmName(), "version": r.version, "description": "The tokpare binary for " + b.node, "license": "MIT",
		"os": []string{system}, "cpu": []string{processor},
		"preferUnplugged": true, // or Yarn would leave it in an archive, where it cannot be run
	})
	return bundle{"tokpare-" + b.node + "-" + r.version + ".tgz", under("package", append([]file{manifest, b.file()}, r.legal...)...)}
}

func manifestFile(members map[string]any) file {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(members) // they are strings, lists and maps
	return file{name: "package.json", data: []byte(text.String())}
}
