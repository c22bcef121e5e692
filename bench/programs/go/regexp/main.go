// Searches Go source files with regular expressions.
package main

import (
	"regexp"

	"programs/rounds"
)

var patterns = []*regexp.Regexp{
	regexp.MustCompile(`func (\(\w+ \*?\w+\) )?(\w+)\(`),
	regexp.MustCompile(`(?i)\b(todo|bug|note)\b`),
	regexp.MustCompile(`"([^"\\]|\\.)*"`),
	regexp.MustCompile(`[a-z]+([A-Z][a-z]+)+`),
}

func main() {
	rounds.Run(func(input []byte) (matches int) {
		for _, pattern := range patterns {
			matches += len(pattern.FindAllSubmatchIndex(input, -1))
		}
		return matches
	})
}
