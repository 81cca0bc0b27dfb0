package pattern

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// set is a range of characters, or a table, or else the ASCII ranges whose ends are listed in pairs.
type set struct {
	low, high rune
	table     *unicode.RangeTable
	pairs     string
	negated   bool
}

func (s *set) lists(r rune) bool {
	if s.table != nil {
		return unicode.Is(s.table, r)
	}
	for i := 0; i < len(s.pairs); i += 2 {
		if rune(s.pairs[i]) <= r && r <= rune(s.pairs[i+1]) {
			return true
		}
	}
	return s.pairs == "" && s.low <= r && r <= s.high
}

// class is a union of sets.
type class struct {
	sets          []set
	negated, fold bool
	// known and members remember the answers for ASCII, a bit for each character.
	known, members [2]uint64
}

func (c *class) has(r rune) bool {
	if r >= utf8.RuneSelf {
		return c.search(r)
	}
	word, bit := r/64, uint64(1)<<(r%64)
	if c.known[word]&bit == 0 {
		if c.known[word] |= bit; c.search(r) {
			c.members[word] |= bit
		}
	}
	return c.members[word]&bit != 0
}

func (c *class) search(r rune) bool {
	for i := range c.sets {
		s := &c.sets[i]
		listed := s.lists(r)
		for other := r; c.fold && !listed; listed = s.lists(other) {
			if other = unicode.SimpleFold(other); other == r {
				break
			}
		}
		if listed != s.negated {
			return !c.negated
		}
	}
	return c.negated
}

const digits, wordCharacters = "09", "09AZ__az"

// posixClasses alternates names and pairs.
var posixClasses = [...]string{
	"alnum", "09AZaz", "alpha", "AZaz", "ascii", "\x00\x7f", "blank", "\t\t  ", "cntrl", "\x00\x1f\x7f\x7f", "digit", digits, "graph", "!~",
	"lower", "az", "print", " ~", "punct", "!/:@[`{~", "space", "\t\r  ", "upper", "AZ", "word", wordCharacters, "xdigit", "09AFaf",
}

// brackets follows an opening bracket.
func (p *parser) brackets() instruction {
	negated := p.eat("^")
	var sets []set
	for len(sets) == 0 || !p.eat("]") {
		s, found := p.namedSet()
		switch {
		case found:
		case strings.HasPrefix(p.rest, "[:") && strings.Contains(p.rest[2:], ":]") && p.eat("[:"):
			s = p.posixSet()
		default:
			s.low = p.character()
			if s.high = s.low; !strings.HasPrefix(p.rest, "-]") && p.eat("-") {
				s.high = p.character()
			}
			p.require(s.low <= s.high, "a range is out of order")
		}
		sets = append(sets, s)
	}
	return p.consume(negated, sets...)
}

func (p *parser) posixSet() set {
	s := set{negated: p.eat("^")}
	name := p.until(":]")
	for i := 0; i < len(posixClasses); i += 2 {
		if posixClasses[i] == name {
			s.pairs = posixClasses[i+1]
		}
	}
	p.require(s.pairs != "", "a class name is unknown")
	return s
}

// namedSet reads \d, \s, \w or \p, or their capitals, which negate.
func (p *parser) namedSet() (s set, found bool) {
	if len(p.rest) < 2 || p.rest[0] != '\\' {
		return s, false
	}
	letter := strings.IndexByte("dDsSwWpP", p.rest[1])
	if letter < 0 {
		return s, false
	}
	p.rest, s.negated = p.rest[2:], letter%2 == 1
	if s.pairs = [...]string{digits, "\t\n\f\r  ", wordCharacters, ""}[letter/2]; s.pairs != "" {
		return s, true
	}
	name := string(p.next())
	if name == "{" {
		s.negated = s.negated != p.eat("^")
		name = p.until("}")
	}
	s.table = unicodeTable(name)
	p.require(s.table != nil || name == "Any", "a Unicode category or script is unknown")
	s.high = unicode.MaxRune
	return s, true
}

// character reads a plain or an escaped one.
func (p *parser) character() rune {
	if !p.eat(`\`) {
		return p.next()
	}
	octal := min(len(p.rest)-len(strings.TrimLeft(p.rest, "01234567")), 3)
	switch {
	case octal > 1 || octal == 1 && p.rest[0] == '0':
		text := p.rest[:octal]
		p.rest = p.rest[octal:]
		return p.code(text, 8)
	case p.eat("x{"):
		return p.code(p.until("}"), 16)
	case p.eat("x"):
		return p.code(string([]rune{p.next(), p.next()}), 16)
	}
	r := p.next()
	if control := strings.IndexRune("aftnrv", r); control >= 0 {
		return rune("\a\f\t\n\r\v"[control])
	}
	p.require(r == '_' || r < utf8.RuneSelf && !inWord(byte(r)), "RE2's syntax has no such escape, and no backreferences")
	return r
}

func (p *parser) code(text string, base int) rune {
	code, err := strconv.ParseUint(text, base, 32)
	p.require(err == nil && code <= unicode.MaxRune, "a character's code is invalid")
	return rune(code)
}

func inWord(b byte) bool { return b-'0' < 10 || b|0x20-'a' < 26 || b == '_' }
