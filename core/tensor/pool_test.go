package tensor

import (
	"errors"
	"strconv"
	"testing"

	"ortolan/core/fault"
)

func TestStringsStayWithinTheRoom(t *testing.T) {
	defer func(room int) { Room = room }(Room)
	Room = 1 << 20
	fill := func() (err error) {
		defer fault.Catch(&err)
		pool := NewPool()
		for i := range Room / entrySize {
			pool.Handle(strconv.Itoa(i))
		}
		return nil
	}
	if failure, ok := errors.AsType[*fault.Error](fill()); !ok || failure.Code != fault.Limit {
		t.Errorf("got %v, want an exceeded limit", failure)
	}
}
