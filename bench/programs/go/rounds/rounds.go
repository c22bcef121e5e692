// Package rounds is the main loop of the benchmark's Go programs.
package rounds

import (
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"strconv"
)

// Run takes the arguments FILE... ROUNDS. In each round it passes every file's contents to work, and at the end it
// prints the sum of the results. If CPU_PROFILE is set, Go's own profiler writes to that file.
func Run(work func(input []byte) int) {
	last := len(os.Args) - 1
	rounds := Must(strconv.Atoi(os.Args[last]))
	var inputs [][]byte
	for _, path := range os.Args[1:last] {
		inputs = append(inputs, Must(os.ReadFile(path)))
	}
	if path := os.Getenv("CPU_PROFILE"); path != "" {
		Check(pprof.StartCPUProfile(Must(os.Create(path))))
		defer pprof.StopCPUProfile()
	}
	sum := 0
	for range rounds {
		for _, input := range inputs {
			sum += work(input)
		}
	}
	fmt.Println(sum)
}

// Check ends the program if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns the value, or ends the program.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}
