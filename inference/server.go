// Package inference serves models over the REST form of the Open Inference Protocol
// (KServe v2), with the binary tensor data extension. It knows nothing of Workers.
package inference

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ortolan/core"
)

const (
	// DefaultMaxBody holds a 224×224 picture as JSON twice over.
	DefaultMaxBody = 8 << 20
	jsonSizeHeader = "Inference-Header-Content-Length"
)

// Loader opens a model. After a failure, the next request for that model calls it again.
type Loader func() (*core.Session, error)

// Server is an http.Handler. Its fields must not change once it serves.
type Server struct {
	// Models is all that a request can name.
	Models map[string]Loader
	// Token is what requests must give as their bearer token. Without one, all are refused, unless Anonymous is set.
	Token     string
	Anonymous bool
	// MaxBody bounds a request's body. A response may be twice as large, and so may all the bodies that are being read.
	MaxBody int
	// Version is reported in the server's metadata.
	Version string
	// Sleep stands in for time.Sleep. A request that waits for another polls, because in
	// workerd a goroutine that one request wakes cannot do the I/O of another.
	Sleep func(time.Duration)

	loaded  sync.Map
	loading turns
	uploads uploads
	buffers sync.Pool
}

// ServeHTTP answers with exactly one call of Write.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refusal := attempt(func() { s.route(w, r) })
	if refusal == nil {
		return
	}
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	sendJSON(w, refusal.Status, object{"error": refusal.Message})
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left needs no answer.
}

func sendJSON(w http.ResponseWriter, status int, value object) {
	body, _ := json.Marshal(value) // It holds only strings, integers and bools.
	send(w, status, "application/json", body)
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimSuffix(r.URL.Path, "/")
	if path != "/v2/health/live" {
		s.authorize(r)
	}
	get := func(answer func() object) {
		allow(w, r, http.MethodGet, http.MethodHead)
		sendJSON(w, http.StatusOK, answer())
	}
	switch name, action := s.locate(path); action {
	case "/v2":
		get(func() object {
			return object{"name": "ortolan", "version": s.Version, "extensions": []string{"binary_tensor_data"}}
		})
	case "/v2/health/live":
		get(func() object { return object{"live": true} })
	case "/v2/health/ready":
		get(func() object {
			for _, name := range slices.Sorted(maps.Keys(s.Models)) {
				s.model(name, http.StatusBadRequest)
			}
			return object{"live": true, "ready": true}
		})
	case "metadata":
		get(func() object { return s.model(name, http.StatusServiceUnavailable).metadata() })
	case "ready":
		get(func() object { return object{"name": s.model(name, http.StatusBadRequest).name, "ready": true} })
	case "infer":
		allow(w, r, http.MethodPost)
		s.infer(w, r, name)
	default:
		refuse(http.StatusNotFound, "there is no endpoint %.200q", r.URL.Path)
	}
}

// locate gives the model that a path names and what is asked of it. For a path without a model, the action is the path.
func (s *Server) locate(path string) (name, action string) {
	rest, found := strings.CutPrefix(path, "/v2/models/")
	if !found {
		return "", path
	}
	parts := strings.SplitN(rest, "/", 5)
	if name, parts = parts[0], parts[1:]; s.Models[name] == nil {
		refuse(http.StatusNotFound, "there is no model %.200q", name)
	}
	if len(parts) >= 2 && parts[0] == "versions" {
		if parts[1] != modelVersion {
			refuse(http.StatusNotFound, "model %q has no version %.200q; its one version is %q", name, parts[1], modelVersion)
		}
		parts = parts[2:]
	}
	switch {
	case len(parts) == 0:
		return name, "metadata"
	case len(parts) == 1 && (parts[0] == "ready" || parts[0] == "infer"):
		return name, parts[0]
	}
	return name, path
}

func allow(w http.ResponseWriter, r *http.Request, methods ...string) {
	if !slices.Contains(methods, r.Method) {
		w.Header().Set("Allow", strings.Join(methods, ", "))
		refuse(http.StatusMethodNotAllowed, "the method is %.20s; expected %s", r.Method, methods[0])
	}
}

func (s *Server) authorize(r *http.Request) {
	if s.Token == "" {
		if !s.Anonymous {
			refuse(http.StatusForbidden, "the server has no token configured, so it refuses every request")
		}
		return
	}
	// Some hosts split a header at its commas.
	scheme, token, _ := strings.Cut(strings.Join(r.Header.Values("Authorization"), ","), " ")
	// Digests have one length, so the time taken does not depend on the token's either.
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.Token))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
		refuse(http.StatusUnauthorized, "the request must have the header Authorization: Bearer, with the server's token")
	}
}

// model loads on first use, one model at a time, so that only one file is in memory. failure is the status if it cannot.
func (s *Server) model(name string, failure int) *model {
	known, found := s.loaded.Load(name)
	if !found {
		defer s.loading.take(s.Sleep)()
		known, found = s.loaded.Load(name)
	}
	if found {
		return known.(*model)
	}
	var m *model
	session, err := s.Models[name]()
	if err == nil {
		m, err = newModel(name, session)
	}
	if err != nil {
		panic(&Refusal{failure, fmt.Sprintf("model %q cannot be loaded: %v", name, err)})
	}
	s.loaded.Store(name, m)
	return m
}

func (s *Server) maxBody() int { return cmp.Or(s.MaxBody, DefaultMaxBody) }
