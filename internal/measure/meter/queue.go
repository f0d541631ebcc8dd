package meter

import (
	"sync"
	"time"
)

// queueBytes bounds the messages that wait to be measured.
const queueBytes = 64 << 20

// jobOverhead is the weight of a job beyond its messages. It is set high, so
// that a full queue of small calls is measured within a second.
const jobOverhead = 16 << 10

// settleTime is how long a job waits in an empty queue. Started at once, it
// would compete for a core with the delivery of the very result that it measures.
const settleTime = 50 * time.Millisecond

// A queue runs jobs in order on one goroutine. When it is full, add waits: that
// is the only way to have both bounded memory and every call measured.
type queue struct {
	mu       sync.Mutex
	changed  sync.Cond
	jobs     []job
	weight   int // of the jobs, and of the one that is running
	capacity int
	closed   bool

	closing, done chan struct{}
}

type job struct {
	run    func()
	weight int
}

func newQueue(capacity int) *queue {
	q := &queue{capacity: capacity, closing: make(chan struct{}), done: make(chan struct{})}
	q.changed.L = &q.mu
	go q.work()
	return q
}

// add queues a job that holds on to some bytes. However large, it takes half of
// the room at most, so that the calls after it do not wait while it is measured.
func (q *queue) add(bytes int, run func()) {
	weight := min(bytes+jobOverhead, q.capacity/2)
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.weight >= q.capacity {
		q.changed.Wait()
	}
	if !q.closed {
		q.jobs = append(q.jobs, job{run, weight})
		q.weight += weight
		q.changed.Broadcast()
	}
}

func (q *queue) work() {
	defer close(q.done)
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.jobs) > 0 || !q.closed {
		if len(q.jobs) == 0 {
			q.changed.Wait()
			q.mu.Unlock()
			select {
			case <-time.After(settleTime):
			case <-q.closing:
			}
			q.mu.Lock()
			continue
		}
		next := q.jobs[0]
		q.jobs[0], q.jobs = job{}, q.jobs[1:]
		q.mu.Unlock()
		next.run()
		q.mu.Lock()
		q.weight -= next.weight
		q.changed.Broadcast()
	}
}

// close waits for the jobs that have been added.
func (q *queue) close() {
	q.mu.Lock()
	q.closed = true
	q.changed.Broadcast()
	q.mu.Unlock()
	close(q.closing)
	<-q.done
}
