title: 'perf(scan): measure files concurrently'
changed:
  scan/sizes.go: |2
     package scan

    +import "sync"
    +
     func Sizes(paths []string, measure func(string) int64) (map[string]int64, []int64) {
     	byPath := map[string]int64{}
     	ordered := make([]int64, len(paths))
    +	var group sync.WaitGroup
     	for i, path := range paths {
    -		ordered[i] = measure(path)
    -		byPath[path] = ordered[i]
    +		group.Add(1)
    +		go func(i int, path string) {
    +			defer group.Done()
    +			size := measure(path)
    +			ordered[i] = size
    +			byPath[path] = size
    +		}(i, path)
     	}
    +	group.Wait()
     	return byPath, ordered
     }
defects:
  - at: ['byPath[path]']
    why: Goroutines write to one map with no lock, which crashes the process.
remarks:
  - at: [go func]
    why: Nothing bounds the number of goroutines.
look_alikes:
  - at: ['ordered[i] =']
    why: Each goroutine writes to its own element.
