package apiserver

import (
	"maps"
	"net/http"
)

// Handler serves a Server, or a transport that wraps one, over HTTP.
func Handler(server http.RoundTripper) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		resp, err := server.RoundTrip(req)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		defer func() { _ = resp.Body.Close() }()
		maps.Copy(w.Header(), resp.Header)
		w.WriteHeader(resp.StatusCode)
		control := http.NewResponseController(w)
		buf := make([]byte, 8<<10)
		// A watch's client needs the header, and each event, without delay.
		for control.Flush() == nil {
			n, readErr := resp.Body.Read(buf)
			if _, err := w.Write(buf[:n]); err != nil || readErr != nil {
				return
			}
		}
	})
}
