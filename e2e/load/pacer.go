package main

import "time"

// Records that fall due within one tick are sent together.
const tick = time.Millisecond

// dueAt is when a round at this rate sends the record that has `count` before it.
func dueAt(count uint64, rate float64) time.Duration {
	return time.Duration(float64(count) / rate * float64(time.Second)).Truncate(tick)
}

// pacer holds a producer to its schedule.
type pacer struct {
	start time.Time
	ticker
}

func newPacer(start time.Time) (*pacer, error) {
	ticker, err := newTicker(start)
	return &pacer{start, ticker}, err
}

// await returns once `due` has come, and says how long ago that was.
func (p *pacer) await(due time.Duration) time.Duration {
	for {
		if late := time.Since(p.start) - due; late >= 0 {
			return late
		}
		p.next()
	}
}
