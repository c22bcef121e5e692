// Parses and formats Go source files, as gofmt does.
package main

import (
	"go/format"

	"programs/rounds"
)

func main() {
	rounds.Run(func(input []byte) int { return len(rounds.Must(format.Source(input))) })
}
