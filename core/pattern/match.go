package pattern

import (
	"unicode/utf8"

	"ortolan/core/fault"
)

// Matching may take stepAllowance steps, and stepsPerByte more for each byte of text. Useful patterns take a few for each byte.
const (
	stepAllowance = 1 << 25
	stepsPerByte  = 1 << 10
)

// Pattern is a compiled expression. It holds the state of a match, so it serves one caller at a time.
type Pattern struct {
	code program
	// visited has the tick at which each instruction was last reached. There is a tick for each position of each match.
	visited []int
	tick    int
	// threads wait for the next character, in the order of their starts.
	threads, spare []thread
	pending        []int32
	// start and end are those of the best match so far.
	start, end int
}

type thread struct {
	at    int32
	start int
}

// Budget is the work that matches may share. The zero value is a full one.
type Budget struct{ spent int }

// Admit adds the work that a text deserves.
func (b *Budget) Admit(text string) { b.spent -= stepsPerByte * (len(text) + 1) }

// Size is the number of instructions, which counted repetitions make far larger than the expression.
func (p *Pattern) Size() int { return len(p.code) }

// Matches reports whether all of text matches.
func (p *Pattern) Matches(text string, budget *Budget) bool {
	p.search(text, 0, true, budget)
	return p.end == len(text)
}

// Find gives the longest of the first matches that start at or after from. Without one, end is -1.
func (p *Pattern) Find(text string, from int, budget *Budget) (start, end int) {
	p.search(text, from, false, budget)
	return p.start, p.end
}

// search follows every way through the program at once.
func (p *Pattern) search(text string, from int, anchored bool, budget *Budget) {
	p.threads, p.start, p.end = p.threads[:0], len(text), -1
	p.tick++
	for position := from; ; {
		seeking := p.end < 0 && (!anchored || position == from)
		if seeking {
			budget.spent += p.follow(thread{0, position}, text, position)
		}
		if budget.spent > stepAllowance {
			fault.Raise(fault.Limit, "the pattern takes more than the limit of %d steps for each byte of text", stepsPerByte)
		}
		if position == len(text) || len(p.threads) == 0 && !seeking {
			return
		}
		r, size := utf8.DecodeRuneInString(text[position:])
		position += size
		p.tick++
		p.threads, p.spare = p.spare[:0], p.threads
		for _, t := range p.spare {
			class := p.code[t.at].class
			if r >= utf8.RuneSelf {
				budget.spent += len(class.sets)
			}
			if t.start <= p.start && class.has(r) {
				budget.spent += p.follow(thread{t.at + 1, t.start}, text, position)
			}
		}
	}
}

// follow takes a thread to all the instructions that it reaches without a character, and returns the steps taken.
func (p *Pattern) follow(t thread, text string, position int) (steps int) {
	pending := p.pending[:0]
	for pending = append(pending, t.at); len(pending) > 0; steps++ {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; p.visited[at] == p.tick {
			continue
		}
		if p.visited[at] = p.tick; int(at) == len(p.code) {
			p.start, p.end = t.start, position
			continue
		}
		switch in := &p.code[at]; {
		case in.opcode == consume:
			p.threads = append(p.threads, thread{at, t.start})
		case in.opcode == jump:
			pending = append(pending, at+in.offset)
		case in.opcode == fork:
			pending = append(pending, at+in.offset, at+1)
		case holds(in.opcode, text, position):
			pending = append(pending, at+1)
		}
	}
	p.pending = pending
	return steps
}

func holds(assertion opcode, text string, position int) bool {
	first, last := position == 0, position == len(text)
	switch assertion {
	case 'A':
		return first
	case 'z':
		return last
	case '^':
		return first || text[position-1] == '\n'
	case '$':
		return last || text[position] == '\n'
	default:
		boundary := (!first && inWord(text[position-1])) != (!last && inWord(text[position]))
		return boundary == (assertion == 'b')
	}
}
