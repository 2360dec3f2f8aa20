package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func pages(t *testing.T) []string {
	docs, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	must(t, err)
	return append(docs, filepath.Join(root, "README.md"), filepath.Join(root, "CONTRIBUTING.md"))
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		prose := regexp.MustCompile("(?s)```go\n.*?```").ReplaceAllString(read(t, page), "") // a generic call looks like a link
		for _, m := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" && !regexp.MustCompile(`(?mi)^#+ `+strings.ReplaceAll(m[2], "-", "[- ]")+`$`).MatchString(read(t, target)) {
				t.Errorf("%s: %s has no heading %s", page, target, m[2])
			}
		}
	}
}

func TestEachFailureReasonHasARemedy(t *testing.T) {
	reasons := regexp.MustCompile(`api/v1: const \w+ Reason = "(\w+)"`).FindAllStringSubmatch(read(t, "testdata", "go.txt"), -1)
	if len(reasons) == 0 {
		t.Fatal("the baseline has no reasons")
	}
	for _, m := range reasons {
		if !strings.Contains(read(t, root, "docs", "operating.md"), "\n| `"+m[1]+"` |") {
			t.Errorf("operating.md has no row for %s", m[1])
		}
	}
}
