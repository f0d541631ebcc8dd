package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A platform has a name in each ecosystem.
type platform struct {
	os, arch string
	node     string // process.platform-process.arch
	wheel    string // the binary is static, so one Linux wheel serves glibc and musl
}

var platforms = []platform{
	{"linux", "amd64", "linux-x64", "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64"},
	{"linux", "arm64", "linux-arm64", "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64"},
	{"darwin", "amd64", "darwin-x64", "macosx_12_0_x86_64"},
	{"darwin", "arm64", "darwin-arm64", "macosx_12_0_arm64"},
	{"windows", "amd64", "win32-x64", "win_amd64"},
	{"windows", "arm64", "win32-arm64", "win_arm64"},
}

func (p platform) String() string { return p.os + "/" + p.arch }

func (p platform) executable() string {
	if p.os == "windows" {
		return "tokpare.exe"
	}
	return "tokpare"
}

func choosePlatforms(list string) (chosen []platform, err error) {
	if list == "" {
		return platforms, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(platforms, func(p platform) bool { return p.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %v", name, platforms)
		}
		chosen = append(chosen, platforms[i])
	}
	return chosen, nil
}

func (p platform) goCommand(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s for %s: %w", args[0], p, err)
	}
	return string(out), nil
}

type build struct {
	platform
	binary []byte
}

func compile(p platform, version string) (build, error) {
	dir, err := os.MkdirTemp("", "tokpare-release")
	if err != nil {
		return build{}, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, p.executable())
	ldflags := "-ldflags=-s -w -X github.com/tokpare/tokpare/internal/app/cli.version=v" + version
	if _, err := p.goCommand("build", "-trimpath", ldflags, "-o", path, "./cmd/tokpare"); err != nil {
		return build{}, err
	}
	binary, err := os.ReadFile(path)
	return build{p, binary}, err
}
