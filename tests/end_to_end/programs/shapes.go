// Calls that Go optimises only with a profile. It imports nothing, so that the compiler can be run on it alone.
package main

type Shape interface{ Area() int }
type Square struct{ side int }
type Circle struct{ radius int }

func (s *Square) Area() int { return s.side * s.side % 1009 }
func (c *Circle) Area() int { return 3 * c.radius * c.radius }

// An interface reaches a method of a value through a wrapper that the compiler makes.
type Weighed interface{ Weight() int }
type Box struct{ width, height int }
type Bag struct{ size int }

func (b Box) Weight() int { return b.width * b.height % 1013 }
func (b Bag) Weight() int { return b.size }

// This is inlined, so only an inline frame says who calls Weight.
func weigh(item Weighed) int {
	return item.Weight()
}

// Too large to be inlined unless it is hot.
func scramble[T ~int](x T) T {
	x = x*31 + x>>3 ^ x<<5 + x>>7 ^ x<<11 + x>>13 ^ x<<17 + x>>19
	x = x*37 + x>>2 ^ x<<4 + x>>6 ^ x<<10 + x>>12 ^ x<<16 + x>>18
	x = x*41 + x>>1 ^ x<<3 + x>>5 ^ x<<9 + x>>11 ^ x<<15 + x>>17
	return x
}

//go:noinline
func total(shapes []Shape, items []Weighed) (sum int) {
	for i, shape := range shapes {
		sum += shape.Area()
		sum += weigh(items[i])
		sum += scramble(i) // hot
	}
	if sum == 1 {
		sum = scramble(sum) // cold
	}
	return sum
}

func main() {
	shapes, items := []Shape{&Circle{1}}, []Weighed{Bag{1}}
	for i := 0; i < 999; i++ {
		shapes, items = append(shapes, &Square{i}), append(items, Box{i, 2})
	}
	sum := 0
	for i := 0; i < 100000; i++ {
		sum += total(shapes, items)
	}
	println(sum)
}
