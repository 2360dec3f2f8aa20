// Package wiretest lets a test in virtual time reach a simulator over loopback.
package wiretest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
)

// Client returns a client that serves h on a loopback port for the length of each
// request, whatever its URL. An idle socket would stop the clock of a synctest bubble.
func Client(h http.Handler) *http.Client { return &http.Client{Transport: transport{h}} }

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	server := httptest.NewServer(t.handler)
	defer server.Close()
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host = "http", server.Listener.Addr().String()
	resp, err := server.Client().Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, err
}
