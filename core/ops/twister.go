package ops

// twister is the Mersenne Twister MT19937. ONNX's reference implementation draws from
// it too, so a Dropout with a seed starts with the mask that it has there.
type twister struct {
	state [twisterWords]uint32
	used  int
}

const twisterWords, twisterShift = 624, 397

func newTwister(seed uint32) *twister {
	t := &twister{used: twisterWords}
	for i := range t.state {
		t.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i+1)
	}
	return t
}

func (t *twister) refill() {
	for i := range t.state {
		y := t.state[i]&(1<<31) | t.state[(i+1)%twisterWords]&(1<<31-1)
		t.state[i] = t.state[(i+twisterShift)%twisterWords] ^ y>>1 ^ y&1*0x9908b0df
	}
	t.used = 0
}

func temper(y uint32) uint64 {
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return uint64(y ^ y>>18)
}

// Uint64 implements rand.Source.
func (t *twister) Uint64() uint64 {
	if t.used == twisterWords {
		t.refill()
	}
	t.used += 2
	return temper(t.state[t.used-2])<<32 | temper(t.state[t.used-1])
}

// uniform takes 53 bits from the high ends of two words.
func (t *twister) uniform() float64 {
	bits := t.Uint64()
	return float64(bits>>37<<26|bits&(1<<32-1)>>6) * 0x1p-53
}
