package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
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
		"InAList":          {`{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "cyclekit.dev/v1", "kind": "CycleNodeRequest"}]}`, ""},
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

func TestFailedRequestFailsTheDemoAndAKeptClusterCanBePlayedWith(t *testing.T) {
	ctx := t.Context()
	story, err := manifest(t, strings.Replace(request, "workers", "nobody", 1))
	if err != nil {
		t.Fatal(err)
	}
	s, err := newStage(ctx, "fake")
	if err != nil {
		t.Fatal(err)
	}
	defer s.stop() //nolint:errcheck // The sandbox's own tests cover that.
	if err := story(ctx, s); err == nil || !strings.Contains(err.Error(), `request mine failed: reading group "nobody"`) {
		t.Errorf("the story ended with %v", err)
	}

	var said strings.Builder
	if err := s.play(ctx, strings.NewReader("what\n\npublish v2\nbreak nobody\nbreak\nquit\n"), &said); err != nil {
		t.Fatal(err)
	}
	if text := said.String(); strings.Count(text, playHelp) != 2 || strings.Count(text, "has deadlocked") != 1 {
		t.Errorf("it said:\n%s", text)
	}
	var group v1.NodeGroup
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		err := s.client.Get(ctx, client.ObjectKey{Name: groupName}, &group)
		return s.originalsLeft() == nodes-1 && group.Status.Outdated == nodes-1, err
	})
	if err != nil {
		t.Errorf("one node should be repaired and the others outdated: %v; the NodeGroup says %+v", err, group.Status)
	}
}
