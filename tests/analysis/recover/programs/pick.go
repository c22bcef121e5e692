package main

var values = []int{1, 2, 3}

//go:noinline
func pick(index int) int { return values[index] }

//go:noinline
func choose(value int) int {
	switch value {
	case 0:
		return pick(0) * 3
	case 1:
		return pick(1) * 4
	case 2:
		return pick(2) * 5
	case 3:
		return pick(3) * 6
	case 4:
		return pick(4) * 7
	case 5:
		return pick(5) * 8
	case 6:
		return pick(6) * 9
	case 7:
		return pick(7) * 10
	case 8:
		return pick(8) * 11
	}
	return 0
}

func main() { println(choose(len(values) - 1)) }
