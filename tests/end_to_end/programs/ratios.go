// The first branch of ratios.c, in Go.
package main

import "fmt"

// These are inlined.
func stir(x, mark uint64) uint64  { return (x ^ x>>7) * mark }
func stir4(x, mark uint64) uint64 { return stir(stir(stir(stir(x, mark), mark), mark), mark) }

//go:noinline
func chooseArms(x uint64) uint64 {
	const rare, usual = 0x1a2b3c11, 0x1a2b3c23
	for i := 0; i < 50_000_000; i++ {
		if (x>>20)%100 < 20 {
			x = stir4(stir4(stir4(stir4(x, rare), rare), rare), rare)
		} else {
			x = stir4(stir4(stir4(stir4(x, usual), usual), usual), usual)
		}
	}
	return x
}

func main() { fmt.Println(chooseArms(1)) }
