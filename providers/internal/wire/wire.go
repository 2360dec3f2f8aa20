// Package wire connects an SDK to a simulator's HTTP handler, either inside the
// process or over loopback.
package wire

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Client returns a client whose requests go straight to h, whatever their URL.
// It uses no socket and no goroutine, so it works in a synctest bubble.
func Client(h http.Handler) *http.Client { return &http.Client{Transport: transport{h}} }

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	var body []byte
	if req.Body != nil {
		body, err = io.ReadAll(req.Body)
		_ = req.Body.Close()
		if err != nil {
			return nil, err
		}
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	defer func() {
		if p := recover(); p == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too.
			resp, err = nil, io.ErrUnexpectedEOF
		} else if p != nil {
			panic(p)
		}
	}()
	served := req.Clone(req.Context())
	served.Body = io.NopCloser(bytes.NewReader(body))
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, served)
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	resp = recorder.Result()
	resp.Request = req
	return resp, nil
}

// Drop ends a handler by cutting the connection.
func Drop() { panic(http.ErrAbortHandler) }

// Listener serves a handler on a loopback port from the time that it is first
// needed. The zero value is ready for use.
type Listener struct {
	mu     sync.Mutex
	server *httptest.Server
}

// Start serves h unless it does already, and returns the server.
func (l *Listener) Start(h http.Handler) *httptest.Server {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.server == nil {
		l.server = httptest.NewServer(h)
	}
	return l.server
}

// Close stops the server, if there is one, and waits for its requests.
func (l *Listener) Close() {
	l.mu.Lock()
	server := l.server
	l.mu.Unlock()
	if server != nil {
		server.CloseClientConnections()
		server.Close()
	}
}
