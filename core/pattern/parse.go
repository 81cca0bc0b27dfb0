// Package pattern matches regular expressions in RE2's syntax, in time that is linear in the text.
// It reports no submatches, which makes it a far smaller download than package regexp.
package pattern

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ortolan/core/fault"
)

const (
	maxLength       = 1 << 16
	maxInstructions = 1 << 16
	maxNesting      = 128
	// maxCount is RE2's limit for a counted repetition.
	maxCount = 1000
)

// opcode is one of the three below, or an assertion: 'A' and 'z' for the ends of the text, '^' and '$' for those of a line, 'b' or 'B'.
type opcode uint8

const (
	// consume takes a character of its class.
	consume opcode = iota
	// jump goes on at its offset, and fork also goes on at the next instruction.
	jump
	fork
)

type instruction struct {
	opcode opcode
	offset int32
	class  *class
}

// program has only relative offsets, so programs can be joined and repeated. To pass its end is to match.
type program []instruction

type flags struct{ fold, multiline, dotAll bool }

type parser struct {
	whole, rest string
	flags
	// quoted is set between \Q and \E.
	quoted bool
}

// Compile raises a fault for an expression that is invalid or too large.
func Compile(expression string) *Pattern {
	p := &parser{whole: expression, rest: expression}
	if len(expression) > maxLength {
		p.tooLarge()
	}
	code := p.alternatives(0)
	p.require(p.rest == "", "a parenthesis is not opened")
	return &Pattern{code: code, visited: make([]int, len(code)+1)}
}

func (p *parser) require(holds bool, problem string) {
	if !holds {
		fault.Raise(fault.Attribute, "the pattern %.80q is invalid at byte %d: %s", p.whole, len(p.whole)-len(p.rest), problem)
	}
}

func (p *parser) tooLarge() {
	fault.Raise(fault.Limit, "the pattern %.80q is too long, too deeply nested or has too many repetitions", p.whole)
}

func (p *parser) eat(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	p.require(p.rest != "", "it ends too soon")
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// until takes the text before a mark, and the mark.
func (p *parser) until(mark string) string {
	text, rest, found := strings.Cut(p.rest, mark)
	p.require(found, "a closing "+mark+" is missing")
	p.rest = rest
	return text
}

func (p *parser) extend(code program, more ...instruction) program {
	if len(code)+len(more) > maxInstructions {
		p.tooLarge()
	}
	return append(code, more...)
}

func branch(op opcode, offset int) instruction { return instruction{opcode: op, offset: int32(offset)} }

func (p *parser) alternatives(depth int) (code program) {
	if depth > maxNesting {
		p.tooLarge()
	}
	var exits []int
	alternative := p.sequence(depth)
	for ; p.eat("|"); alternative = p.sequence(depth) {
		code = append(p.extend(append(code, branch(fork, len(alternative)+2)), alternative...), instruction{})
		exits = append(exits, len(code)-1)
	}
	code = p.extend(code, alternative...)
	for _, exit := range exits {
		code[exit] = branch(jump, len(code)-exit)
	}
	return code
}

func (p *parser) sequence(depth int) (code program) {
	// last is where the code that a repetition would apply to starts, or -1.
	for last := -1; p.rest != ""; {
		switch {
		case p.quoted && p.eat(`\E`):
			p.quoted = false
		case p.quoted:
			last, code = len(code), p.extend(code, p.literal(p.next()))
		case p.rest[0] == '|' || p.rest[0] == ')':
			return code
		case p.eat(`\Q`):
			p.quoted = true
		case p.eat("("):
			if group, isGroup := p.group(depth); isGroup {
				last, code = len(code), p.extend(code, group...)
			}
		default:
			least, most, repeats := p.repetition()
			if !repeats {
				last, code = len(code), p.extend(code, p.atom())
				continue
			}
			p.require(last >= 0, "a repetition has nothing to repeat")
			p.eat("?") // Laziness changes neither a full match nor a longest one.
			last, code = -1, p.repeat(code[:last], slices.Clone(code[last:]), least, most)
		}
	}
	return code
}

// repetition gives a most of -1 where there is no bound. A brace that starts no count is an ordinary character.
func (p *parser) repetition() (least, most int, found bool) {
	switch {
	case p.eat("*"):
		return 0, -1, true
	case p.eat("+"):
		return 1, -1, true
	case p.eat("?"):
		return 0, 1, true
	case p.rest[0] != '{':
		return 0, 0, false
	}
	after := strings.TrimLeft(p.rest[1:], "0123456789,")
	low, high, ranged := strings.Cut(p.rest[1:len(p.rest)-len(after)], ",")
	if low == "" || strings.Contains(high, ",") || !strings.HasPrefix(after, "}") {
		return 0, 0, false
	}
	least, _ = strconv.Atoi(low) // A number that is too large becomes the largest int.
	if most, _ = strconv.Atoi(high); !ranged {
		most = least
	} else if high == "" {
		most = -1
	}
	p.require(max(least, most) <= maxCount && (most < 0 || least <= most), "a repetition's counts are out of order or above 1000")
	p.rest = after[1:]
	return least, most, true
}

func (p *parser) repeat(code, body program, least, most int) program {
	for i := range max(least, most) {
		if i >= least {
			code = append(code, branch(fork, (most-i)*(len(body)+1)))
		}
		code = p.extend(code, body...)
	}
	if most < 0 && least == 0 {
		code = p.extend(append(code, branch(fork, len(body)+2)), body...)
	}
	if most < 0 {
		code = append(code, branch(fork, -len(body)))
	}
	return code
}

// group follows an opening parenthesis. One that holds only flags is no group, and sets them for the rest of its own.
func (p *parser) group(depth int) (code program, isGroup bool) {
	outer := p.flags
	switch {
	case strings.HasPrefix(p.rest, "?<=") || strings.HasPrefix(p.rest, "?<!"):
		p.require(false, "RE2's syntax has no lookbehind")
	case p.eat("?P<") || p.eat("?<"):
		p.require(p.until(">") != "", "a group's name is empty")
	case p.eat("?") && p.setFlags() == ')':
		return nil, false
	}
	code = p.alternatives(depth + 1)
	p.require(p.eat(")"), "a parenthesis is not closed")
	p.flags = outer
	return code, true
}

// setFlags returns the character that ends them.
func (p *parser) setFlags() rune {
	for on := true; ; {
		switch r := p.next(); r {
		case ':', ')':
			return r
		case 'i':
			p.fold = on
		case 'm':
			p.multiline = on
		case 's':
			p.dotAll = on
		case 'U':
		default:
			p.require(r == '-' && on, "RE2's syntax has no such flag or kind of group")
			on = false
		}
	}
}

func (p *parser) atom() instruction {
	switch {
	case p.multiline && (p.rest[0] == '^' || p.rest[0] == '$'):
		return instruction{opcode: opcode(p.next())}
	case p.eat("^") || p.eat(`\A`):
		return instruction{opcode: 'A'}
	case p.eat("$") || p.eat(`\z`):
		return instruction{opcode: 'z'}
	case p.eat(`\b`):
		return instruction{opcode: 'b'}
	case p.eat(`\B`):
		return instruction{opcode: 'B'}
	case p.dotAll && p.eat("."):
		return p.consume(true)
	case p.eat("."):
		return p.consume(true, set{low: '\n', high: '\n'})
	case p.eat("["):
		return p.brackets()
	}
	if named, found := p.namedSet(); found {
		return p.consume(false, named)
	}
	return p.literal(p.character())
}

func (p *parser) literal(r rune) instruction { return p.consume(false, set{low: r, high: r}) }

func (p *parser) consume(negated bool, sets ...set) instruction {
	return instruction{opcode: consume, class: &class{sets: sets, negated: negated, fold: p.fold}}
}
