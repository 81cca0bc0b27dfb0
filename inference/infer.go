package inference

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// smallBuffer is the size of buffer that a request of any size may reuse.
const smallBuffer = 1 << 20

func (s *Server) infer(w http.ResponseWriter, r *http.Request, name string) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		refuse(http.StatusUnsupportedMediaType, "the Content-Encoding is %.20q; send the body uncompressed", encoding)
	}
	// A body of unknown length may turn out to have any up to the limit.
	limit := s.maxBody()
	if r.ContentLength > int64(limit) {
		refuse(http.StatusRequestEntityTooLarge, "the body has %d bytes, and the limit is %d", r.ContentLength, limit)
	} else if r.ContentLength > 0 {
		limit = int(r.ContentLength)
	}
	m := s.model(name, http.StatusServiceUnavailable)
	defer s.reading.take(limit, 2*s.maxBody(), s.Sleep)()

	answer, _ := s.buffers.Get().(*response)
	// The quota counts only the body, so a small one that is slow to come must not hold the buffer of a large answer.
	if answer == nil || cap(answer.body) > max(2*limit, smallBuffer) {
		answer = &response{}
	}
	defer s.buffers.Put(answer)
	*answer = response{body: readBody(slices.Grow(answer.body[:0], int(max(r.ContentLength, 0))+1), r.Body, limit), limit: 2 * s.maxBody()}
	m.infer(answer, jsonSize(r.Header, len(answer.body)))
	contentType := "application/json"
	if answer.jsonSize > 0 {
		contentType = "application/octet-stream"
		w.Header().Set(jsonSizeHeader, strconv.Itoa(answer.jsonSize))
	}
	send(w, http.StatusOK, contentType, answer.body)
}

// readBody appends to buffer, and stops reading as soon as the body is over the limit.
func readBody(buffer []byte, body io.Reader, limit int) []byte {
	for {
		if len(buffer) == cap(buffer) {
			buffer = append(make([]byte, 0, min(max(2*len(buffer), 64<<10), limit+1)), buffer...)
		}
		count, err := body.Read(buffer[len(buffer):min(cap(buffer), limit+1)])
		switch buffer = buffer[:len(buffer)+count]; {
		case len(buffer) > limit:
			refuse(http.StatusRequestEntityTooLarge, "the body exceeds the limit of %d bytes", limit)
		case errors.Is(err, io.EOF):
			return buffer
		case err != nil:
			refuse(http.StatusBadRequest, "cannot read the body: %v", err)
		}
	}
}

func jsonSize(header http.Header, bodySize int) int {
	text := header.Get(jsonSizeHeader)
	if text == "" {
		return bodySize
	}
	size, err := strconv.Atoi(text)
	if err != nil || size < 1 || size > bodySize {
		refuse(http.StatusBadRequest, "%s is %.20q; expected the length of the JSON, from 1 to %d", jsonSizeHeader, text, bodySize)
	}
	return size
}
