package aws_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
)

const describe = "DescribeAutoScalingGroups"

// tap gives the answers that the simulator does not: any refusal, and a read that is older than the last.
type tap struct {
	sim http.Handler

	mu   sync.Mutex
	next map[string]*httptest.ResponseRecorder
	read *httptest.ResponseRecorder
}

// answer has the next call of an action answered in the simulator's place.
func (t *tap) answer(action string, with *httptest.ResponseRecorder) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next = map[string]*httptest.ResponseRecorder{action: with}
}

func (t *tap) refuse(action, code string) {
	refusal := httptest.NewRecorder()
	refusal.WriteHeader(http.StatusBadRequest)
	_, _ = fmt.Fprintf(refusal, "<ErrorResponse><Error><Code>%s</Code><Message>refused</Message></Error></ErrorResponse>", code)
	t.answer(action, refusal)
}

func (t *tap) lastRead() *httptest.ResponseRecorder {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.read
}

func (t *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	action := form.Get("Action")
	t.mu.Lock()
	answer := t.next[action]
	delete(t.next, action)
	t.mu.Unlock()
	if answer == nil {
		answer = httptest.NewRecorder()
		t.sim.ServeHTTP(answer, r)
	}
	if action == describe {
		t.mu.Lock()
		t.read = answer
		t.mu.Unlock()
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}
