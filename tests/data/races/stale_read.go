// Ordering: main sleeps, and takes that for its workers having finished.
package main

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	var done atomic.Int32
	var workers sync.WaitGroup
	for i := 0; i < 2; i++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for step := 0; step < 2; step++ {
				time.Sleep(100 * time.Microsecond)
			}
			done.Add(1)
		}()
	}
	time.Sleep(10 * time.Millisecond)
	if len(os.Args) > 1 && os.Args[1] == "fixed" {
		workers.Wait()
	}
	if done.Load() != 2 {
		fmt.Println("error: a worker has not finished")
		os.Exit(1)
	}
}
