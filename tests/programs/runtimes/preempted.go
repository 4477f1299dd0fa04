// Loops with no calls in them, which the collector can stop only by a signal, beside code that
// grows its stack and faults.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

//go:noinline
func tick(sum uint64) uint64 {
	for round := 0; round < 200000; round++ {
		sum = sum*6364136223846793005 + 1
	}
	return sum
}

func depth(levels int) int {
	if levels == 0 {
		return 0
	}
	return depth(levels-1) + 1
}

func survive(wild *int) (outcome string) {
	defer func() { outcome = fmt.Sprint(recover()) }()
	return fmt.Sprint(*wild)
}

func main() {
	var group sync.WaitGroup
	sums := make([]uint64, 8)
	for worker := range sums {
		group.Add(1)
		go func(sum *uint64) {
			defer group.Done()
			for round := 0; round < 125; round++ {
				*sum = tick(*sum)
			}
		}(&sums[worker])
	}
	for round := 0; round < 20; round++ {
		runtime.GC()
	}
	group.Wait()
	fmt.Println(sums, depth(100000), survive(nil))
}
