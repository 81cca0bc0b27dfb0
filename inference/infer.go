package inference

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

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
	answer := &response{limit: 2 * s.maxBody()}
	defer func() {
		if answer.body != nil {
			s.buffers.Put(&answer.body)
		}
	}()
	s.uploads.read(r.Body, limit, 2*s.maxBody(), s.Sleep, func(chunks [][]byte) {
		answer.body = s.join(chunks)
		m.infer(answer, jsonSize(r.Header, len(answer.body)))
	})
	contentType := "application/json"
	if answer.jsonSize > 0 {
		contentType = "application/octet-stream"
		w.Header().Set(jsonSizeHeader, strconv.Itoa(answer.jsonSize))
	}
	send(w, http.StatusOK, contentType, answer.body)
}

// join copies a body into the buffer of an earlier answer, if there is one.
func (s *Server) join(chunks [][]byte) (body []byte) {
	if spare, found := s.buffers.Get().(*[]byte); found {
		body = (*spare)[:0]
	}
	body = slices.Grow(body, len(chunks)*len(chunks[0]))
	for _, chunk := range chunks {
		body = append(body, chunk...)
	}
	return body
}

// jsonSize is raw for a body that is nothing but a tensor.
func jsonSize(header http.Header, bodySize int) int {
	text := header.Get(jsonSizeHeader)
	if text == "" {
		return bodySize
	}
	size, err := strconv.Atoi(text)
	if err == nil && size == 0 {
		return raw
	}
	if err != nil || size < 1 || size > bodySize {
		refuse(http.StatusBadRequest, "%s is %.20q; expected the length of the JSON, from 0 to %d", jsonSizeHeader, text, bodySize)
	}
	return size
}
