package tensor

import "ortolan/core/fault"

const (
	// maxLent bounds the memory that one run's strings take.
	maxLent = 1 << 30
	// entrySize is about what a string costs beside its bytes.
	entrySize = 96
)

// Pool gives each distinct string a 32-bit handle, so that string tensors move
// through the same kernels as numbers. Handle 0 is the empty string.
type Pool struct {
	// Spend, if it is set, is told the length of each text that is read. Many handles can stand for one long string.
	Spend func(work int)

	texts   []string
	handles map[string]uint32
	// kept is the number of handles that outlive a run.
	kept int
	// lent is the memory that strings have taken since Reclaim.
	lent int
}

// NewPool returns a pool that holds only the empty string.
func NewPool() *Pool {
	return &Pool{texts: []string{""}, handles: map[string]uint32{"": 0}, kept: 1}
}

// Intern returns t with its Strings replaced by handles that stay valid. Other tensors pass unchanged.
func (p *Pool) Intern(t Tensor) Tensor {
	if t = p.Lend(t); t.Type == String {
		for _, handle := range As[uint32](t.Data) {
			p.kept = max(p.kept, int(handle)+1)
		}
	}
	return t
}

// Lend is Intern for handles that are valid only until Reclaim.
func (p *Pool) Lend(t Tensor) Tensor {
	if t.Type == Sequence {
		return t.convertItems(p.Lend)
	}
	if t.Type != String {
		return t
	}
	interned := New(String, t.Shape...)
	handles := As[uint32](interned.Data)
	for i, text := range t.Strings {
		handles[i] = p.Handle(text)
	}
	return interned
}

// Handle lends the handle of one string.
func (p *Pool) Handle(text string) uint32 {
	handle, known := p.handles[text]
	if !known {
		p.Reserve(len(text))
		handle = uint32(len(p.texts))
		p.handles[text] = handle
		p.texts = append(p.texts, text)
		p.lent += len(text) + entrySize
	}
	return handle
}

// Reserve raises a fault unless the run may make a string of the given length.
func (p *Pool) Reserve(length int) { requireStringRoom(p.lent + length) }

func requireStringRoom(size int) {
	// Each string is too small for requireRoom to see, so a host with little Room needs a lower limit.
	if limit := min(maxLent, Room/3); size > limit {
		fault.Raise(fault.Limit, "the strings of one run exceed the limit of %d bytes", limit)
	}
}

// Keep is Handle for a handle that stays valid.
func (p *Pool) Keep(text string) uint32 {
	handle := p.Handle(text)
	p.kept = max(p.kept, int(handle)+1)
	return handle
}

// Text is the inverse of Handle.
func (p *Pool) Text(handle uint32) string {
	if p.Spend != nil {
		p.Spend(len(p.texts[handle]))
	}
	return p.texts[handle]
}

// Resolve is the inverse of Intern. The limit on strings counts each element of the result, because a host copies each.
func (p *Pool) Resolve(t Tensor) Tensor {
	size := 0
	return p.resolve(t, &size)
}

func (p *Pool) resolve(t Tensor, size *int) Tensor {
	if t.Type == Sequence && len(t.Items) > 0 && t.Items[0].Type != Map {
		return t.convertItems(func(item Tensor) Tensor { return p.resolve(item, size) })
	}
	if t.Type != String {
		return t
	}
	texts := Make[string](t.Count())
	for i, handle := range As[uint32](t.Data) {
		texts[i] = p.texts[handle]
		*size += len(texts[i])
	}
	requireStringRoom(*size)
	return Tensor{Type: String, Shape: t.Shape, Strings: texts}
}

// Reclaim forgets the strings that were only lent.
func (p *Pool) Reclaim() {
	for _, text := range p.texts[p.kept:] {
		delete(p.handles, text)
	}
	clear(p.texts[p.kept:])
	p.texts, p.lent = p.texts[:p.kept], 0
}
