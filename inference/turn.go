package inference

import (
	"net/http"
	"sync"
	"time"
)

const (
	pollInterval = 5 * time.Millisecond
	// turnTime is how long a turn lasts. workerd can drop a request in the middle of a wait, and then nothing ends its turn.
	turnTime = time.Minute
	// patience outlasts a turn, so a request that waits behind a dropped one is still served.
	patience = turnTime + 30*time.Second
)

// poll waits until ready holds.
func poll(sleep func(time.Duration), ready func() bool) {
	if sleep == nil {
		sleep = time.Sleep
	}
	for start := time.Now(); !ready(); sleep(pollInterval) {
		if time.Since(start) > patience {
			refuse(http.StatusServiceUnavailable, "the server is busy")
		}
	}
}

// turns lets one request at a time do something. The zero value is ready for use.
type turns struct {
	mutex sync.Mutex
	// expiry is that of the current turn, and zero between turns.
	expiry time.Time
}

// take waits for a turn, and returns the function that ends it.
func (t *turns) take(sleep func(time.Duration)) (end func()) {
	var own time.Time
	poll(sleep, func() bool {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if now := time.Now(); now.After(t.expiry) {
			own = now.Add(turnTime)
			t.expiry = own
		}
		return !own.IsZero()
	})
	return func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if t.expiry.Equal(own) {
			t.expiry = time.Time{}
		}
	}
}
