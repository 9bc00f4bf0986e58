title: 'feat(pool): cap the number of idle connections'
changed:
  pool/release.go: |2
     package pool

     import "net"

     func (p *Pool) Release(conn net.Conn) {
     	p.mu.Lock()
     	defer p.mu.Unlock()
    +	if p.Idle() >= p.maxIdle {
    +		conn.Close()
    +		return
    +	}
     	p.idle = append(p.idle, conn)
     }
unchanged:
  pool/pool.go: |
    package pool

    import (
    	"net"
    	"sync"
    )

    type Pool struct {
    	mu      sync.Mutex
    	idle    []net.Conn
    	maxIdle int
    }

    func (p *Pool) Idle() int {
    	p.mu.Lock()
    	defer p.mu.Unlock()
    	return len(p.idle)
    }
defects:
  - at: [p.Idle()]
    why: Idle takes the mutex that Release already holds, so every Release deadlocks.
    revealed_by: pool/pool.go
look_alikes:
  - at: [conn.Close()]
    why: Nothing useful can be done with an error from closing a discarded connection.
