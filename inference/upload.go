package inference

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

const (
	// ChunkSize is the most of a body that one Read asks for.
	ChunkSize = 64 << 10
	// stallTime is how long others wait for the memory of an upload whose next chunk does not come.
	stallTime = time.Second
)

// uploads shares memory among the bodies that are being read. Each holds only what has arrived and room for one more
// chunk, so one that stalls is seldom in the way. If it is, those that wait take its memory. The zero value is ready for use.
type uploads struct {
	mutex  sync.Mutex
	active map[*upload]bool
	// pressure is how long requests have waited for memory. It leaves out the time of runs, in which no upload can move.
	pressure time.Duration
	polled   time.Time
	spare    sync.Pool
}

type upload struct {
	// limit is the most that the body may have. held counts the chunks, and the one that is being read.
	limit, held int
	chunks      [][]byte
	// moved is the pressure when the upload was last seen to be alive.
	moved          time.Duration
	whole, evicted bool
}

// read waits for a body of at most limit bytes, within a capacity for all bodies together. use gets it in chunks, which it may not keep.
func (u *uploads) read(body io.Reader, limit, capacity int, sleep func(time.Duration), use func(chunks [][]byte)) {
	own := &upload{limit: limit}
	defer u.leave(own)
	for size := 0; !own.whole; {
		room := min(ChunkSize, limit-size)
		poll(sleep, func() bool { return u.grow(own, room, capacity) })
		// One byte more shows whether the body ends at its limit.
		chunk, ended := fill(u.chunk(min(room+1, ChunkSize)), body)
		if size += len(chunk); size > limit {
			refuse(http.StatusRequestEntityTooLarge, "the body exceeds the limit of %d bytes", limit)
		}
		u.keep(own, chunk, ended)
	}
	use(own.chunks)
}

func (u *uploads) chunk(size int) []byte {
	if spare, found := u.spare.Get().(*[ChunkSize]byte); found {
		return spare[:size]
	}
	return make([]byte, size, ChunkSize)
}

// fill is io.ReadFull that tells the end of a body from one that is cut off.
func fill(chunk []byte, body io.Reader) (filled []byte, ended bool) {
	for size := 0; size < len(chunk); {
		count, err := body.Read(chunk[size:])
		switch size += count; {
		case errors.Is(err, io.EOF):
			return chunk[:size], true
		case errors.Is(err, os.ErrDeadlineExceeded):
			refuse(http.StatusRequestTimeout, "the body stalled")
		case err != nil:
			refuse(http.StatusBadRequest, "cannot read the body: %v", err)
		}
	}
	return chunk, false
}

// grow gives room only to an upload that could then finish, so that uploads never wait for each other in a circle.
func (u *uploads) grow(own *upload, room, capacity int) bool {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	own.requireKept()
	own.moved = u.pressure
	for other := range u.active {
		if other != own {
			capacity -= other.held
		}
	}
	if own.limit > capacity {
		u.press()
		return false
	}
	if u.active == nil {
		u.active = map[*upload]bool{}
	}
	u.active[own] = true
	own.held += room
	return true
}

// press counts a wait, and evicts the uploads that have stalled. It frees their memory itself, because workerd may never wake them.
func (u *uploads) press() {
	now := time.Now()
	u.pressure, u.polled = u.pressure+min(now.Sub(u.polled), 2*pollInterval), now
	for other := range u.active {
		if !other.whole && u.pressure-other.moved > stallTime {
			other.evicted = true
			u.free(other)
		}
	}
}

func (own *upload) requireKept() {
	if own.evicted {
		refuse(http.StatusRequestTimeout, "the body stalled while other requests waited for its memory")
	}
}

func (u *uploads) keep(own *upload, chunk []byte, last bool) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	own.requireKept()
	own.chunks, own.whole, own.moved = append(own.chunks, chunk), last, u.pressure
}

func (u *uploads) leave(own *upload) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.free(own)
}

func (u *uploads) free(own *upload) {
	for _, chunk := range own.chunks {
		u.spare.Put((*[ChunkSize]byte)(chunk[:ChunkSize]))
	}
	own.chunks = nil
	delete(u.active, own)
}
