package tensor

// Walk is an index space with one set of strides for each array that is traversed together.
type Walk struct {
	Extents []int
	Strides [][]int
}

// Simplify drops axes of extent 1 and merges neighbours that every array crosses
// at an even pace. The order of the visit is kept. Leading axes of extent 1 bring
// the result up to minRank.
func (w Walk) Simplify(minRank int) Walk {
	room := len(w.Extents) + minRank
	extents := make([]int, room*(1+len(w.Strides)))
	strides := make([][]int, len(w.Strides))
	for array := range strides {
		strides[array] = extents[room*(array+1):][:room]
	}
	first := room
	for axis := len(w.Extents) - 1; axis >= 0; axis-- {
		if w.Extents[axis] == 1 {
			continue
		}
		merges := first < room
		for array := 0; merges && array < len(strides); array++ {
			merges = w.Strides[array][axis] == strides[array][first]*extents[first]
		}
		if merges {
			extents[first] *= w.Extents[axis]
			continue
		}
		first--
		extents[first] = w.Extents[axis]
		for array := range strides {
			strides[array][first] = w.Strides[array][axis]
		}
	}
	for room-first < minRank {
		first--
		extents[first] = 1
	}
	for array := range strides {
		strides[array] = strides[array][first:]
	}
	return Walk{Extents: extents[first:room:room], Strides: strides}
}

// Cursor steps through the leading axes of a Walk without allocating.
type Cursor struct {
	// Index is the position on each of those axes, and Offsets the position in each array.
	Index, Offsets []int
	walk           Walk
}

// Cursor returns a cursor over the first axes of w, which must not be empty.
func (w Walk) Cursor(axes int) *Cursor {
	return &Cursor{Index: make([]int, axes), Offsets: make([]int, len(w.Strides)), walk: w}
}

// Start moves to the first position. It returns true, to open a loop that Next continues.
func (c *Cursor) Start() bool {
	clear(c.Index)
	clear(c.Offsets)
	return true
}

// Next advances in row-major order, and reports whether a position was left.
func (c *Cursor) Next() bool {
	for axis := len(c.Index) - 1; axis >= 0; axis-- {
		step := 1
		if c.Index[axis]+1 == c.walk.Extents[axis] {
			step = -c.Index[axis]
		}
		c.Index[axis] += step
		for array, strides := range c.walk.Strides {
			c.Offsets[array] += step * strides[axis]
		}
		if step == 1 {
			return true
		}
	}
	return false
}
