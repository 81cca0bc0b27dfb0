package kernel

// Share is a thread's part in commands that several threads run at once.
//
// Such commands hold tiles: loops of one pass that end with Claim. Tiles are numbered in the order
// that one thread would meet them, and write disjoint results. Each thread walks all the commands with
// its own frame and scratch memory, and enters only those passes of a loop that hold a tile of its own.
// What lies outside the tiles prepares scratch memory, so each thread that passes it runs it.
//
// The walk starts with a Claim, and with all but the first three fields at zero.
type Share[T any] struct {
	// Counter is the address of the first tile that no thread has claimed, of Total.
	// A claim takes one Divisor-th of the rest, so the ranges get shorter as the end nears.
	Counter, Total, Divisor T
	// Skip counts the tiles to pass before the thread's next, and Held those of its range that follow that one.
	Skip, Held T
	// End is the end of the thread's last range. It stays 0 for a thread that got none.
	End T
}
