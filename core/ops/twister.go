package ops

// twister is the Mersenne Twister MT19937. ONNX's reference implementation draws from
// it too, so a Dropout with a seed starts with the mask that it has there.
type twister struct {
	state [twisterWords]uint32
	// next is the word that is replaced and given out next.
	next int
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
	for len(words) > 0 {
		// In this run of words, neither of the two that each depends on wraps round.
		i, after, far := t.next, (t.next+1)%twisterWords, (t.next+twisterShift)%twisterWords
		run := words[:min(len(words), twisterWords-max(i, after, far))]
		state, following, distant := t.state[i:][:len(run)], t.state[after:][:len(run)], t.state[far:][:len(run)]
		for k := range run {
			y := uint64(state[k])&(1<<31) | uint64(following[k])&(1<<31-1)
			y = uint64(distant[k]) ^ y>>1 ^ -(y&1)&0x9908b0df
			state[k] = uint32(y)
			y ^= y >> 11
			y ^= y << 7 & 0x9d2c5680
			y ^= y << 15 & 0xefc60000
			run[k] = uint32(y ^ y>>18)
		}
		t.next, words = (i+len(run))%twisterWords, words[len(run):]
	}
}
