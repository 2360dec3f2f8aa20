//go:build release

package release

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// imageSource returns one of an image's "manifests" or "blobs".
type imageSource func(kind, reference string) string

// inLayout reads an OCI layout, whose index is the reference "".
func inLayout(t *testing.T, dir string) imageSource {
	return func(_, digest string) string {
		if digest == "" {
			return read(t, dir, "index.json")
		}
		return read(t, dir, "blobs", strings.Replace(digest, ":", "/", 1))
	}
}

func inRegistry(t *testing.T, repository string) imageSource {
	host, name, _ := strings.Cut(repository, "/")
	return func(kind, reference string) string {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+path.Join(host, "v2", name, kind, reference), nil)
		must(t, err)
		resp, err := http.DefaultClient.Do(req)
		must(t, err)
		defer resp.Body.Close() //nolint:errcheck // Only read from.
		body, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s, %v", req.URL, resp.Status, err)
		}
		return string(body)
	}
}

// startRegistry returns the address of one on loopback, which lasts until the test ends.
func startRegistry(t *testing.T) string {
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), os.Getenv("WITH_BASE"), os.Getenv("CA_BUNDLE"), "sh", "-c", `echo "$KO_DEFAULTBASEIMAGE"; cat`)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; run this with make release-test", err)
	}
	t.Cleanup(func() { must(t, in.Close()); must(t, cmd.Wait()) })
	base, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return path.Dir(base)
}

// unpack checks an image, and returns where its entry point now is.
func (u *user) unpack(source imageSource, reference string) string {
	type descriptor struct {
		Digest   string
		Platform *struct{ Architecture string }
	}
	var manifest struct {
		Manifests, Layers []descriptor
		Config            descriptor
	}
	must(u.T, json.Unmarshal([]byte(source("manifests", reference)), &manifest))
	ours := func(d descriptor) bool { return d.Platform == nil || d.Platform.Architecture == runtime.GOARCH }
	if i := slices.IndexFunc(manifest.Manifests, ours); i >= 0 {
		return u.unpack(source, manifest.Manifests[i].Digest)
	}
	var image struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	must(u.T, json.Unmarshal([]byte(source("blobs", manifest.Config.Digest)), &image))
	if image.Config.User != "65532:65532" || len(image.Config.Entrypoint) != 1 { // runAsNonRoot needs a numeric user
		u.Fatalf("the image has %+v", image.Config)
	}
	dir := u.TempDir()
	for _, layer := range manifest.Layers {
		write(u.T, source("blobs", layer.Digest), dir, "layer")
		u.run(dir, "sh", "-ec", "tar -xzf layer && chmod -R u+w .")
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(read(u.T, dir, "etc/ssl/certs/ca-certificates.crt"))) {
		u.Error("the image could not verify a cloud's certificate")
	}
	return filepath.Join(dir, image.Config.Entrypoint[0])
}
