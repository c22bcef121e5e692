package main

var values = []int{1, 2, 3}

//go:noinline
func pick(index int) int { return values[index] }

func main() { println(pick(len(values) - 1)) }
