// Spends its time in a leaf that has no frame, below a function that has one.
package main

import "time"

var sink int

//go:noinline
func leaf(x int) int {
	for i := 0; i < 1000; i++ {
		x = x*31 + i
	}
	return x
}

//go:noinline
func middle() {
	for i := 0; i < 1000; i++ {
		sink += leaf(i)
	}
}

func main() {
	for start := time.Now(); time.Since(start) < 700*time.Millisecond; {
		middle()
	}
}
