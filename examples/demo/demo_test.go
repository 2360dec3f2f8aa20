package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const request = "apiVersion: cyclekit.dev/v1\nkind: CycleNodeRequest\nmetadata: {name: mine}\nspec: {nodeGroupName: workers}\n"

func manifest(t *testing.T, content string) (scenario, error) {
	path := filepath.Join(t.TempDir(), "request.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return fromFile(path)
}

func TestManifestIsJudgedBeforeAnythingStarts(t *testing.T) {
	for name, c := range map[string]struct{ content, says string }{
		"AsTypedOnWindows": {"\ufeff---\r\n# mine\r\n" + strings.ReplaceAll(request, "\n", "\r\n") + "---\r\n", ""},
		"Empty":            {"", "holds no CycleNodeRequest"},
		"NotYAML":          {"a: [", "request.yaml"},
		"OtherAPI":         {strings.Replace(request, "cyclekit.dev", "atlassian.com", 1), "needs apiVersion cyclekit.dev/v1"},
		"OtherNamespace":   {strings.Replace(request, "mine", "mine, namespace: default", 1), "namespace kube-system"},
	} {
		if _, err := manifest(t, c.content); (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s gives %v, want %q", name, err, c.says)
		}
	}
}

func TestFailedRequestFailsTheDemo(t *testing.T) {
	story, err := manifest(t, strings.Replace(request, "workers", "nobody", 1))
	if err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), options{provider: "fake"}, story); err == nil || !strings.Contains(err.Error(), `request mine failed: reading group "nobody"`) {
		t.Errorf("the demo ended with %v", err)
	}
}
