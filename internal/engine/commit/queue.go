package commit

import (
	"sync"
	"time"
)

// MaxBatch is the number of buyers at which a transaction is full.
const MaxBatch = 1024

// queue holds the requests that wait for one worker. The worker exists only while there are any.
type queue struct {
	// lane is the one that its transactions lock, unless a request needs all.
	lane int
	// relayed says that its batches go to another node.
	relayed bool

	mu       sync.Mutex
	requests []*Request
	working  bool
}

// push adds requests. If the queue has no worker it calls startWorker first, and fails if that does.
func (q *queue) push(startWorker func(*queue) error, requests ...*Request) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.working {
		if err := startWorker(q); err != nil {
			return err
		}
		q.working = true
	}
	q.requests = append(q.requests, requests...)
	return nil
}

// takeBatch removes the next transaction's requests. When it returns none, the worker must end.
func (q *queue) takeBatch() []*Request {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.requests) == 0 {
		q.requests = nil
		q.working = false
		return nil
	}
	n := batchLength(q.requests)
	batch := q.requests[:n:n]
	q.requests = q.requests[n:]
	return batch
}

// batchLength says how many requests from the head of a queue share one transaction.
func batchLength(waiting []*Request) int {
	buyers := 0
	for i, r := range waiting {
		if r.needs.OwnTransaction {
			return max(i, 1)
		}
		if buyers >= MaxBatch {
			return i
		}
		buyers += max(1, len(r.needs.Buyers))
	}
	return len(waiting)
}

// delay is how long the first request has waited.
func (q *queue) delay() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.requests) == 0 {
		return 0
	}
	return time.Since(q.requests[0].queuedAt)
}
