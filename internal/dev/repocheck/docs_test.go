package repocheck

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// TestDocumentedCommandsWork runs every sh block as a reader would: in order,
// from the root of a copy of the repository, with tokpare installed and an
// empty home directory. A block that needs a model, a server or a download is
// fenced as console instead.
func TestDocumentedCommandsWork(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("needs bash")
	}
	env := readerEnvironment(t)
	for _, page := range readPages(t) {
		if len(page.scripts) == 0 {
			continue
		}
		t.Run(page.name, func(t *testing.T) {
			t.Parallel()
			dir, home := copyCheckout(t), t.TempDir()
			for _, script := range page.scripts {
				t.Run(fmt.Sprint("line", script.line), func(t *testing.T) {
					if strings.Contains(script.text, "../shared") {
						_ = os.Symlink(testenv.Shared(t), filepath.Join(dir, "..", "shared")) // an earlier block may have
					}
					ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
					defer cancel()
					cmd := exec.CommandContext(ctx, bash, "-euo", "pipefail", "-c", goFunction+script.text)
					cmd.Dir, cmd.WaitDelay = dir, time.Second
					cmd.Env = append(slices.Clone(env), "HOME="+home, "TMPDIR="+home, "GOBIN="+filepath.Join(home, "bin"))
					if out, err := cmd.CombinedOutput(); err != nil {
						t.Errorf("%s:%d: %v\n%s\n%s", page.name, script.line, err, script.text, out)
					}
				})
			}
		})
	}
}

// goFunction keeps a documented "go test" from running this test again. It also
// takes packages from the checkout and not from its copy, since the build cache
// knows a package by its directory. The go command's telemetry would go on writing
// to the home directory while it is being removed.
const goFunction = `copy=$PWD
go() {
  [ "$1" != test ] || return 0
  command go telemetry off
  local args=() work= arg
  for arg; do
    if [[ -z $work && $PWD = "$copy" && $arg = ./* && -d $CHECKOUT/$arg && " $* " != *" -C "* ]]; then
      arg=$CHECKOUT/${arg#./} work=$CHECKOUT_WORK
    fi
    args+=("$arg")
  done
  GOWORK=$work command go "${args[@]}"
}
`

// readerEnvironment has no keys, and lets the go command use only its caches.
func readerEnvironment(t *testing.T) []string {
	root, work := testenv.Root(t), t.TempDir()
	create := exec.Command("go", "work", "init", root)
	create.Dir = work
	check(t, create.Run())
	return append(testenv.GoEnv(t),
		"PATH="+filepath.Dir(testenv.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"),
		"GOPROXY=off", "CHECKOUT="+root, "CHECKOUT_WORK="+filepath.Join(work, "go.work"))
}

func copyCheckout(t *testing.T) string {
	root, dir := testenv.Root(t), filepath.Join(t.TempDir(), "tokpare")
	for _, name := range files(t) {
		from, to := filepath.Join(root, name), filepath.Join(dir, name)
		info, err := os.Stat(from)
		check(t, err)
		content, err := os.ReadFile(from)
		check(t, err)
		check(t, os.MkdirAll(filepath.Dir(to), 0o777))
		check(t, os.WriteFile(to, content, info.Mode()))
	}
	return dir
}

func TestRelativeLinksLeadSomewhere(t *testing.T) {
	root, pages := testenv.Root(t), readPages(t)
	for _, from := range pages {
		for _, link := range from.links {
			if strings.Contains(link.text, ":") {
				continue // an absolute URL
			}
			file, anchor, _ := strings.Cut(link.text, "#")
			target := from.name
			if file != "" {
				target = path.Join(path.Dir(from.name), file)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil || !filepath.IsLocal(target) {
				t.Errorf("%s:%d: the repository has no %s", from.name, link.line, target)
			}
			i := slices.IndexFunc(pages, func(p page) bool { return p.name == target })
			if anchor != "" && i >= 0 && !slices.Contains(pages[i].anchors, anchor) {
				t.Errorf("%s:%d: %s has no heading #%s", from.name, link.line, target, anchor)
			}
		}
	}
}

// A page is what the tests need of one Markdown file.
type page struct {
	name           string
	scripts, links []excerpt
	anchors        []string
}

type excerpt struct {
	line int
	text string
}

func readPages(t *testing.T) []page {
	var pages []page
	for _, name := range files(t) {
		if path.Ext(name) == ".md" && !strings.Contains(name, "testdata/") {
			text, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
			check(t, err)
			pages = append(pages, parsePage(name, string(text)))
		}
	}
	if !slices.ContainsFunc(pages, func(p page) bool { return p.name == "README.md" && len(p.scripts) > 0 }) {
		t.Fatal("found no commands in README.md")
	}
	return pages
}

var (
	fenceLine   = regexp.MustCompile("^( *)(```+)(\\S*)")
	headingLine = regexp.MustCompile(`^#+ +(.*)`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`(?:\]\(|(?:src|href)=")([^)"\s]+)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func parsePage(name, text string) page {
	p := page{name: name}
	var indent, fence, language string
	for i, line := range strings.Split(text, "\n") {
		marks := fenceLine.FindStringSubmatch(line)
		switch {
		case fence == "" && marks != nil:
			if indent, fence, language = marks[1], marks[2], marks[3]; language == "sh" {
				p.scripts = append(p.scripts, excerpt{line: i + 1})
			}
		case fence == "":
			if heading := headingLine.FindStringSubmatch(line); heading != nil {
				anchor := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
				p.anchors = append(p.anchors, strings.ReplaceAll(anchor, " ", "-"))
			}
			for _, link := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
				p.links = append(p.links, excerpt{i + 1, link[1]})
			}
		case strings.TrimSpace(line) == fence:
			fence = ""
		case language == "sh":
			p.scripts[len(p.scripts)-1].text += strings.TrimPrefix(line, indent) + "\n"
		}
	}
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
