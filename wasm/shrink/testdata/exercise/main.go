// Exercise leans on each part of Go's runtime that reads the tables or the code that shrink rewrites.
package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

func main() {}

type tree struct {
	left, right *tree
	value       int
}

func (t tree) Value() int { return t.value }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1), depth}
}

func (t *tree) sum() int {
	if t == nil {
		return 0
	}
	return t.left.sum() + t.right.sum() + t.value
}

// descend holds pointers to the heap and to its own stack in every frame, while the stack moves and the collector runs.
func descend(depth int, above *tree) int {
	local := tree{left: grow(3), value: above.value + 1}
	if depth%500 == 0 {
		runtime.GC()
	}
	if depth == 0 {
		return local.value
	}
	return descend(depth-1, &local) + local.left.sum()
}

// survive reports a panic, and a tree that only the stack held while the deferred call collected.
func survive(work func()) (report string) {
	held := grow(8)
	defer func() {
		runtime.GC()
		grow(10)
		report = fmt.Sprint(recover(), ", ", held.sum())
	}()
	work()
	return "no panic"
}

func deferInLoop() (order []int) {
	defer func() { _ = recover() }()
	for i := range slices.Values([]int{1, 2, 3}) {
		defer func() { order = append(order, i) }()
	}
	panic("unwinding")
}

func pipeline() (total int) {
	trees := make(chan *tree)
	go func() {
		defer close(trees)
		for range 200 {
			trees <- grow(10)
		}
		runtime.Goexit()
	}()
	for t := range trees {
		total += t.sum()
	}
	return total
}

// tangle has nested loops, and a loop with two ways in.
func tangle(n int) (steps int) {
rows:
	for i := range n {
		for j := range n {
			switch {
			case j > i:
				continue rows
			case i*j > 7*n:
				break rows
			}
			steps += j
		}
	}
	if n%2 == 0 {
		goto second
	}
first:
	steps = steps*3 + 1
second:
	if n--; n > 0 {
		steps ^= n
		goto first
	}
	return steps
}

//go:wasmexport exercise
func exercise() {
	var none *tree
	var zero int
	for _, work := range []func(){
		func() { zero = none.value },
		func() { zero = 1 / zero },
		func() { zero = make([]int, 3)[zero+5] },
		func() { zero = any("text").(int) },
		func() { defer panic("second"); panic("first") },
	} {
		fmt.Println(survive(work))
	}
	fmt.Println(strings.Contains(survive(func() { valuers[0].Value() }), "called using nil"))
	fmt.Println(descend(2000, &tree{}), deferInLoop(), pipeline(), tangle(30), tangle(31))

	numbers := rand.New(rand.NewPCG(1, 2)).Perm(5000)
	text := fmt.Sprint(numbers)
	slices.Sort(numbers)
	fmt.Println(numbers[4321], regexp.MustCompile(`\b1(\d)7\b`).FindAllString(text, -1))
	fmt.Println("done")
}

var valuers = []interface{ Value() int }{(*tree)(nil)}

var hoard []byte

//go:wasmexport exhaust
func exhaust() { hoard = make([]byte, 1<<32-1) }
