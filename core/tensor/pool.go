package tensor

// Pool gives each distinct string a 32-bit handle, so that string tensors move
// through the same kernels as numbers. Handle 0 is the empty string.
type Pool struct {
	texts   []string
	handles map[string]uint32
}

// NewPool returns a pool that holds only the empty string.
func NewPool() *Pool {
	return &Pool{texts: []string{""}, handles: map[string]uint32{"": 0}}
}

// Intern returns t with its Strings replaced by handles. Other tensors pass unchanged.
func (p *Pool) Intern(t Tensor) Tensor {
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

// Len is the number of handles given out.
func (p *Pool) Len() int { return len(p.texts) }

// Truncate forgets every string interned since Len returned length.
func (p *Pool) Truncate(length int) {
	for _, text := range p.texts[length:] {
		delete(p.handles, text)
	}
	clear(p.texts[length:])
	p.texts = p.texts[:length]
}
