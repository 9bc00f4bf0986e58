title: 'refactor(server): tidy stopAll'
changed:
  server/stop.go: |2
     package server

     import "sync"

     func stopAll(stops []func()) {
     	var group sync.WaitGroup
     	for _, stop := range stops {
     		group.Add(1)
    -		go func(stop func()) {
    +		go func() {
     			defer group.Done()
     			stop()
    -		}(stop)
    +		}()
     	}
     	group.Wait()
     }
unchanged:
  go.mod: |
    module example.com/app

    go 1.23
look_alikes:
  - at: [go func()]
    why: Since Go 1.22, each iteration has its own variable.
