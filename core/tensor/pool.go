package tensor

// Pool gives each distinct string a 32-bit handle, so that string tensors move
// through the same kernels as numbers. Handle 0 is the empty string.
type Pool struct {
	texts   []string
	handles map[string]uint32
	// kept is the number of handles that outlive a run.
	kept int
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
	if t.Type != String {
		return t
	}
	interned := New(String, t.Shape...)
	handles := As[uint32](interned.Data)
	for i, text := range t.Strings {
		handle, known := p.handles[text]
		if !known {
			handle = uint32(len(p.texts))
			p.handles[text] = handle
			p.texts = append(p.texts, text)
		}
		handles[i] = handle
	}
	return interned
}

// Resolve is the inverse of Intern.
func (p *Pool) Resolve(t Tensor) Tensor {
	if t.Type != String {
		return t
	}
	texts := make([]string, t.Count())
	for i, handle := range As[uint32](t.Data) {
		texts[i] = p.texts[handle]
	}
	return Tensor{Type: String, Shape: t.Shape, Strings: texts}
}

// Reclaim forgets the strings that were only lent.
func (p *Pool) Reclaim() {
	for _, text := range p.texts[p.kept:] {
		delete(p.handles, text)
	}
	clear(p.texts[p.kept:])
	p.texts = p.texts[:p.kept]
}
