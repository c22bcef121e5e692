// `outer` calls functions with each kind of frame, and needs nothing of the runtime.
package main

var sink int

//go:noinline
func frameless(x int) int { return x*31 + sink }

//go:noinline
func leafWithFrame(x int) int {
	var cells [40]int // the runtime clears these, with the frame pointer moved
	cells[x&31] = x
	return cells[sink&31]
}

//go:noinline
func largeFrame(x int) int {
	var cells [600]int
	cells[x&511] = frameless(x)
	return cells[sink&511]
}

func lowered()

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		lowered()
		return largeFrame(sink) + leafWithFrame(sink)
	}
	return descend(depth-1) + frameless(depth)
}

//go:noinline
func outer() { sink = frameless(sink) + descend(2) }

func main() { outer() }
