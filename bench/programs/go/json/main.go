// Decodes the output of `go list -json` with encoding/json, into structs and into maps, and encodes it again.
package main

import (
	"bytes"
	"encoding/json"

	"programs/rounds"
)

type description struct {
	Dir, ImportPath, Name, Doc                          string
	Standard                                            bool
	GoFiles, IgnoredGoFiles, TestGoFiles, Imports, Deps []string
	ImportMap                                           map[string]string
}

func recode[T any](input []byte) (size int) {
	for decoder := json.NewDecoder(bytes.NewReader(input)); decoder.More(); {
		var value T
		rounds.Check(decoder.Decode(&value))
		size += len(rounds.Must(json.MarshalIndent(value, "", " ")))
	}
	return size
}

func main() {
	rounds.Run(func(input []byte) int { return recode[description](input) + recode[any](input) })
}
