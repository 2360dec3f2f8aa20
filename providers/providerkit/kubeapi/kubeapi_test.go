package kubeapi_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

func serve(handler http.HandlerFunc) (*kubeapi.Client, func()) {
	server := httptest.NewServer(handler)
	client, err := kubeapi.New(&rest.Config{Host: server.URL})
	if err != nil {
		log.Fatal(err)
	}
	return client, server.Close
}

func ExampleList() {
	client, stop := serve(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("continue") == "" {
			_, _ = fmt.Fprint(w, `{"metadata": {"continue": "more"}, "items": [{"spec": {"zone": "a"}}]}`)
		} else {
			_, _ = fmt.Fprint(w, `{"items": [{"spec": {"zone": "b"}}]}`)
		}
	})
	defer stop()

	type server struct{ Spec struct{ Zone string } }
	fmt.Println(kubeapi.List[server](context.Background(), client, "/apis/example.com/v1/servers", nil))
	// Output: [{{a}} {{b}}] <nil>
}

func TestErrorsHaveKindsAndNoWriteIsRepeated(t *testing.T) {
	for code, want := range map[int]struct{ read, write providers.Kind }{
		http.StatusUnauthorized:        {providers.Denied, providers.Denied},
		http.StatusForbidden:           {providers.Denied, providers.Denied},
		http.StatusNotFound:            {providers.NotFound, providers.Conflict},
		http.StatusConflict:            {providers.Conflict, providers.Conflict},
		http.StatusUnprocessableEntity: {providers.Blocked, providers.Blocked},
		http.StatusTooManyRequests:     {providers.Throttled, providers.Throttled},
		http.StatusInternalServerError: {"", providers.OutcomeUnknown},
		http.StatusGatewayTimeout:      {"", providers.OutcomeUnknown},
	} {
		requests := 0
		client, stop := serve(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				requests++
			}
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(code)
		})
		read, write := client.Get(t.Context(), "/x", new(any)), client.Delete(t.Context(), "/x", metav1.Preconditions{})
		stop()
		if read == nil || providers.KindOf(read) != want.read || providers.KindOf(write) != want.write || requests != 1 {
			t.Errorf("%d: got %v and %v in %d writes, want the kinds %+v in 1", code, read, write, requests, want)
		}
	}
}
