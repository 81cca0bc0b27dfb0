package provider

// Blocks gives the sizes of a BlockMatMul: rows of K elements, times N columns.
func (s *Step) Blocks() (rows, k, n int) {
	a, out := s.In[0], s.Out[0]
	n = out.Shape[len(out.Shape)-1]
	return out.Count() / n, a.Shape[len(a.Shape)-1], n
}
