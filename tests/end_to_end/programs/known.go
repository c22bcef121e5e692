// known.c, in Go.
package main

import (
	"os"
	"strconv"
)

var seed uint64

//go:noinline
func random() uint64 {
	seed = seed*1664525 + 1
	return seed
}

//go:noinline
func choose(x, round uint64) uint64 {
	if round%4 == 0 {
		x *= 0x1a2b3c11
		x += random()
	} else {
		x *= 0x1a2b3c21
	}
	if round == 0x7fffffff {
		x *= 0x1a2b3c31
		os.Exit(int(x))
	}
	return x + 1
}

//go:noinline
func dispatch(x, choice uint64) uint64 {
	switch choice {
	case 0:
		x *= 0x1a2b3c41
	case 1:
		x *= 0x1a2b3c43
	case 2:
		x *= 0x1a2b3c45
	case 3:
		x *= 0x1a2b3c47
	case 4:
		x *= 0x1a2b3c49
	case 5:
		x *= 0x1a2b3c4b
	case 6:
		x *= 0x1a2b3c4d
	case 7:
		x *= 0x1a2b3c4f
	}
	return x + 1
}

func main() {
	rounds, _ := strconv.ParseUint(os.Args[1], 10, 64)
	x := uint64(1)
	for round := uint64(0); round < rounds; round++ {
		x = dispatch(choose(x, round), round%uint64(len(os.Args)+5))
	}
	if x == 0 {
		os.Exit(1)
	}
}
