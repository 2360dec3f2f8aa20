// Package mototest runs moto, an imitation of AWS that this project did not
// write, as an independent check on the AWS provider.
package mototest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/cyclekit/kit/providers/cloudsim"
)

const (
	region       = "us-east-1"
	key          = "testing"
	startTimeout = 2 * time.Minute
)

// Server is a running moto_server and a [cloudsim.Observer] of its Auto Scaling
// groups.
//
// Clients reach it through a proxy that lets one request in at a time, as moto
// is not safe for more. The proxy reads the groups again after each mutation and
// before it answers, so watchers hear of a change first.
type Server struct {
	t           testing.TB
	proxy       *httptest.Server
	autoscaling *autoscaling.Client
	ec2         *ec2.Client

	// turn is held for each request to moto.
	turn sync.Mutex

	mu       sync.Mutex
	machines map[string]cloudsim.Machine
	sizes    map[string]size
	watchers []*func(cloudsim.Machine)
}

var _ cloudsim.Observer = (*Server)(nil)

// Start runs the moto_server on PATH until the test ends. It fails the test if
// there is none.
func Start(t testing.TB) *Server {
	t.Helper()
	target := &url.URL{Scheme: "http", Host: launch(t)}
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	direct := config(target.String(), client)
	s := &Server{
		t: t, autoscaling: autoscaling.NewFromConfig(direct), ec2: ec2.NewFromConfig(direct),
		machines: map[string]cloudsim.Machine{}, sizes: map[string]size{},
	}
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: client.Transport}
	s.proxy = httptest.NewServer(s.oneAtATime(forward))
	t.Cleanup(s.proxy.Close)
	return s
}

// launch returns the address of a new moto_server.
func launch(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("moto_server")
	if err != nil {
		t.Fatal("moto_server is not on PATH: run the tests with `make test`, which installs it")
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}

	var output bytes.Buffer
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), path, "--host", address.IP.String(), "--port", strconv.Itoa(address.Port))
	cmd.Env = append(os.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It only ever ends by being killed or by failing to start.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have exited already.
		<-exited
	})

	for deadline := time.After(startTimeout); ; {
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.String()); err == nil {
			_ = conn.Close()
			return address.String()
		}
		select {
		case <-exited:
			t.Fatalf("moto_server exited:\n%s", &output)
		case <-deadline:
			t.Fatalf("moto_server did not listen within %v", startTimeout)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Config returns an SDK configuration that reaches the server.
func (s *Server) Config() aws.Config { return config(s.proxy.URL, s.proxy.Client()) }

// Env returns the environment variables that point another process at the server.
func (s *Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.proxy.URL,
		"AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + key,
		"AWS_SECRET_ACCESS_KEY=" + key,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

func config(endpoint string, client *http.Client) aws.Config {
	return aws.Config{
		Region: region, BaseEndpoint: &endpoint, HTTPClient: client,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: key, SecretAccessKey: key}, nil
		}),
	}
}

func zoneNames(n int) []string {
	zones := make([]string, max(n, 1))
	for i := range zones {
		zones[i] = fmt.Sprintf("%s%c", region, 'a'+i)
	}
	return zones
}
