package inference

import (
	"io"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

const largeBody = 20 * ChunkSize

var small = x("INT8", "[1]", `"data":[7]`)

// sending is a request of largeBody bytes, which are white space and then small.
type sending struct {
	*io.PipeWriter
	answer chan *httptest.ResponseRecorder
	sent   int
}

func startSending(s *Server) *sending {
	body, writer := io.Pipe()
	r, u := httptest.NewRequest("POST", "/v2/models/echo/infer", body), &sending{PipeWriter: writer, answer: make(chan *httptest.ResponseRecorder, 1)}
	r.ContentLength = largeBody
	go func() {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, r)
		_ = body.Close()
		u.answer <- w
	}()
	return u
}

func (u *sending) send(size int) {
	u.sent += size
	_, _ = io.WriteString(u, strings.Repeat(" ", size)) // It fails once the request has been refused.
}

func (u *sending) finish() *httptest.ResponseRecorder {
	u.send(largeBody - len(small) - u.sent)
	_, _ = io.WriteString(u, small)
	_ = u.Close()
	return <-u.answer
}

func withOpenServer(t *testing.T, test func(t *testing.T, s *Server)) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer()
		s.Token, s.Anonymous, s.MaxBody = "", true, largeBody
		test(t, s)
	})
}

func TestUploadsThatStallEarlyHoldUpNobody(t *testing.T) {
	withOpenServer(t, func(t *testing.T, s *Server) {
		var stalled []*sending
		for range 16 {
			stalled = append(stalled, startSending(s))
			stalled[len(stalled)-1].send(100)
		}
		start := time.Now()
		if expect(t, startSending(s).finish(), 200, `"data":[7]`); time.Since(start) > 0 {
			t.Errorf("a request waited for %v", time.Since(start))
		}
		time.Sleep(time.Hour)
		for _, u := range stalled {
			expect(t, u.finish(), 200, `"data":[7]`)
		}
	})
}

func TestUploadsThatStallLateLoseTheirMemory(t *testing.T) {
	withOpenServer(t, func(t *testing.T, s *Server) {
		stalled := []*sending{startSending(s), startSending(s)}
		for _, u := range stalled {
			u.send(largeBody - 1000)
		}
		start := time.Now()
		if expect(t, post(s, "echo", small), 200, `"data":[7]`); time.Since(start) < stallTime/2 || time.Since(start) > 2*stallTime {
			t.Errorf("a request waited for %v; want about %v", time.Since(start), stallTime)
		}
		for _, u := range stalled {
			expect(t, u.finish(), 408, "stalled")
		}
	})
}

func TestSlowUploadsAllFinishWithinTheCapacity(t *testing.T) {
	withOpenServer(t, func(t *testing.T, s *Server) {
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				u := startSending(s)
				for u.sent < largeBody-ChunkSize {
					u.send(ChunkSize)
					time.Sleep(stallTime / 4)
					if held := s.uploads.held(); held > 2*largeBody {
						t.Errorf("the bodies hold %d bytes", held)
					}
				}
				expect(t, u.finish(), 200, `"data":[7]`)
			})
		}
		if group.Wait(); len(s.uploads.active) > 0 {
			t.Errorf("%d uploads are left", len(s.uploads.active))
		}
	})
}

func (u *uploads) held() (total int) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for own := range u.active {
		total += len(own.chunks) * ChunkSize
	}
	return total
}

// On one thread, a run keeps the server from reading what has arrived.
func TestALongRunMakesNoUploadStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u, healthy := &uploads{}, &upload{limit: 2}
		u.grow(healthy, 2, 2)
		for range 10 {
			u.grow(&upload{limit: 1}, 1, 2)
			time.Sleep(10 * stallTime)
		}
		if healthy.evicted {
			t.Error("it was evicted")
		}
	})
}

func TestABodyThatIsCutOffIsRefused(t *testing.T) {
	withOpenServer(t, func(t *testing.T, s *Server) {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequest("POST", "/v2/models/echo/infer", io.MultiReader(strings.NewReader(small), iotest.ErrReader(io.ErrUnexpectedEOF))))
		expect(t, w, 400, "cannot read the body")
	})
}
