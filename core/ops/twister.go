package ops

// twister is the Mersenne Twister MT19937. ONNX's reference implementation draws from
// it too, so a Dropout with a seed starts with the mask that it has there.
type twister struct {
	state [twisterWords]uint32
	// next is the word that is replaced and given out next.
	next uint32
}

const twisterWords, twisterShift = 624, 397

func newTwister(seed uint32) *twister {
	t := &twister{}
	for i := range t.state {
		t.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i+1)
	}
	return t
}

func (t *twister) fill(words []uint32) {
	i := t.next
	for k := range words {
		after := (i + 1) % twisterWords
		y := t.state[i]&(1<<31) | t.state[after]&(1<<31-1)
		y = t.state[(i+twisterShift)%twisterWords] ^ y>>1 ^ y&1*0x9908b0df
		t.state[i], i = y, after
		y ^= y >> 11
		y ^= y << 7 & 0x9d2c5680
		y ^= y << 15 & 0xefc60000
		words[k] = y ^ y>>18
	}
	t.next = i
}
