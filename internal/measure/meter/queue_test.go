package meter

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOneHugeResultHoldsUpNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, measured, ran := newQueue(queueBytes), make(chan struct{}), 0
		q.add(2*queueBytes, func() { <-measured })
		for range 100 {
			q.add(1000, func() { ran++ }) // were it to wait, the test would end in a deadlock
		}
		q.add(2*queueBytes, func() { ran++ })
		admitted := false
		go func() {
			q.add(1000, func() { ran++ })
			admitted = true
		}()
		if synctest.Wait(); admitted {
			t.Error("a full queue took another job")
		}
		close(measured)
		time.Sleep(2 * settleTime)
		if q.close(); ran != 102 {
			t.Errorf("%d jobs ran, want 102", ran)
		}
	})
}
