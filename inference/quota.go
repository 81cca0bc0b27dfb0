package inference

import (
	"maps"
	"net/http"
	"sync"
	"time"
)

const (
	pollInterval = 5 * time.Millisecond
	// leaseTime is how long a share lasts. workerd can drop a request in the middle of a wait, and then nothing gives it back.
	leaseTime = time.Minute
	// patience outlasts a lease, so a request that waits behind a dropped one is still served.
	patience = leaseTime + 30*time.Second
)

// quota shares an amount among requests. The zero value is ready for use.
type quota struct {
	mutex  sync.Mutex
	leases map[*lease]bool
}

type lease struct {
	amount int
	expiry time.Time
}

// take waits until amount more is within capacity, and returns the function that gives it back.
func (q *quota) take(amount, capacity int, sleep func(time.Duration)) (release func()) {
	if sleep == nil {
		sleep = time.Sleep
	}
	share, start := &lease{amount: amount}, time.Now()
	for !q.grant(share, capacity) {
		if time.Since(start) > patience {
			refuse(http.StatusServiceUnavailable, "the server is busy")
		}
		sleep(pollInterval)
	}
	return func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		delete(q.leases, share)
	}
}

func (q *quota) grant(share *lease, capacity int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	now := time.Now()
	maps.DeleteFunc(q.leases, func(held *lease, _ bool) bool { return now.After(held.expiry) })
	for held := range q.leases {
		capacity -= held.amount
	}
	if share.amount > capacity {
		return false
	}
	if q.leases == nil {
		q.leases = map[*lease]bool{}
	}
	share.expiry, q.leases[share] = now.Add(leaseTime), true
	return true
}
