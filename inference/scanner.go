package inference

import (
	"encoding/json"
	"net/http"
	"slices"
	"unicode/utf8"

	"ortolan/core/tensor"
)

// maxNesting leaves room for a tensor of the greatest rank.
const maxNesting = tensor.MaxRank + 8

// scanner reads JSON in place. With encoding/json, a list of a million empty objects
// would take a hundred times its size in memory before anything could refuse it.
type scanner struct {
	text      []byte
	at, depth int
}

func (s *scanner) fail(expected string) {
	refuse(http.StatusBadRequest, "the request is invalid at byte %d: expected %s", s.at, expected)
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if b := s.text[s.at]; b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

func (s *scanner) take(b byte) bool {
	found := s.peek() == b
	if found {
		s.at++
	}
	return found
}

func (s *scanner) takeWord(word string) bool {
	found := s.peek() == word[0] && string(s.text[s.at:min(s.at+len(word), len(s.text))]) == word
	if found {
		s.at += len(word)
	}
	return found
}

func (s *scanner) list(open, end byte, what string, item func()) {
	if !s.take(open) {
		s.fail(what)
	}
	if s.depth++; s.depth > maxNesting {
		s.fail("less nesting")
	}
	for more := s.peek() != end; more; more = s.take(',') {
		item()
	}
	if s.depth--; !s.take(end) {
		s.fail("a comma or " + string(end))
	}
}

// array calls item, which must read one value, for each element.
func (s *scanner) array(item func()) { s.list('[', ']', "an array", item) }

// object calls member, which must read one value, for each key. A null counts as absent.
func (s *scanner) object(member func(key string)) {
	s.list('{', '}', "an object", func() {
		key := s.string()
		if !s.take(':') {
			s.fail("a colon")
		}
		if !s.takeWord("null") {
			member(key)
		}
	})
}

func (s *scanner) string() string {
	if !s.take('"') {
		s.fail("a string")
	}
	start, plain := s.at, true
	for ; s.at < len(s.text) && s.text[s.at] != '"'; s.at++ {
		if b := s.text[s.at]; b == '\\' {
			s.at, plain = s.at+1, false
		} else if b < ' ' {
			plain = false
		}
	}
	if s.at >= len(s.text) || !utf8.Valid(s.text[start:s.at]) {
		s.at = start
		s.fail("a string of UTF-8 with a closing quote")
	}
	if s.at++; plain {
		return string(s.text[start : s.at-1])
	}
	var unescaped string
	if json.Unmarshal(s.text[start-1:s.at], &unescaped) != nil {
		s.at = start
		s.fail("a string with valid escapes")
	}
	return unescaped
}

func (s *scanner) bool() bool {
	value := s.takeWord("true")
	if !value && !s.takeWord("false") {
		s.fail("true or false")
	}
	return value
}

// number returns a view of a number's text.
func (s *scanner) number() []byte {
	s.peek()
	text, start, at := s.text, s.at, s.at
	optional := func(choices ...byte) bool {
		found := at < len(text) && slices.Contains(choices, text[at])
		if found {
			at++
		}
		return found
	}
	digits := func() {
		end := at
		for end < len(text) && text[end]-'0' < 10 {
			end++
		}
		if end == at {
			s.fail("a number")
		}
		at = end
	}
	if optional('-'); !optional('0') {
		digits()
	}
	if optional('.') {
		digits()
	}
	if optional('e', 'E') {
		optional('+', '-')
		digits()
	}
	s.at = at
	return text[start:at]
}

// atNotFinite reports whether a float follows that Python writes as NaN, Infinity or -Infinity, which JSON has no numbers for.
func (s *scanner) atNotFinite() bool {
	b := s.peek()
	return b == 'N' || b == 'I' || b == '-' && s.at+1 < len(s.text) && s.text[s.at+1] == 'I'
}

func (s *scanner) notFinite() string {
	for word := range notFinite {
		if s.takeWord(word) {
			return word
		}
	}
	s.fail("a JSON value")
	return ""
}

// skip reads any value.
func (s *scanner) skip() {
	switch b := s.peek(); {
	case s.atNotFinite():
		s.notFinite()
	case b == '-' || b-'0' < 10:
		s.number()
	case b == '[':
		s.array(s.skip)
	case b == '{':
		s.object(func(string) { s.skip() })
	case b == '"':
		s.string()
	case !s.takeWord("true") && !s.takeWord("false") && !s.takeWord("null"):
		s.fail("a JSON value")
	}
}
