package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// benchResult describes one round. Only TotalBytes and Faults also count those before it.
type benchResult struct {
	Records uint64 `json:"records"`
	// Of the records' values.
	Bytes uint64 `json:"bytes"`
	// Until the last record was both acknowledged and consumed.
	Seconds          float64     `json:"seconds"`
	RecordsPerSecond float64     `json:"records_per_second"`
	MiBPerSecond     float64     `json:"mib_per_second"`
	TotalBytes       uint64      `json:"total_bytes"`
	Produce          percentiles `json:"produce_ms"`
	EndToEnd         percentiles `json:"end_to_end_ms"`
	// How late the records were handed to the client. It is part of both latencies.
	SendDelay percentiles `json:"send_delay_ms"`
	Traffic   traffic     `json:"traffic"`
	Faults    faults      `json:"faults"`
}

func (r *benchResult) err() error { return r.Faults.err() }

// round starts and ends with nothing in flight. Its producers and its consumer share a clock.
type round struct {
	*benchSession
	start  time.Time
	length time.Duration
	// The most records to send, or 0, and how many of them the lanes have claimed.
	limit   uint64
	claimed atomic.Uint64
	fail    context.CancelCauseFunc

	mutex                     sync.Mutex
	produceLatency, sendDelay histogram
	// Only the consumer writes it.
	endToEndLatency histogram
}

// runRound returns when every record is consumed, or when the wait for the missing ones is over.
func (s *benchSession) runRound(ctx context.Context, length time.Duration, limit uint64) (*benchResult, error) {
	ctx, endRound := context.WithTimeout(ctx, length+s.timeout)
	defer endRound()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &round{benchSession: s, length: length, limit: limit, fail: fail, start: time.Now()}

	producing, endProducing := context.WithCancel(ctx)
	defer endProducing()
	produced := make(chan error, 1)
	go func() {
		defer endProducing()
		var lanes sync.WaitGroup
		for _, lane := range s.lanes {
			lanes.Go(func() { r.produce(ctx, lane) })
		}
		lanes.Wait()
		produced <- context.Cause(ctx)
	}()
	for producing.Err() == nil {
		r.consume(s.consumer.PollFetches(producing))
	}
	if err := <-produced; err != nil {
		return nil, fmt.Errorf("not every record was acknowledged: %w", err)
	}
	for r.endToEndLatency.count < r.produceLatency.count && ctx.Err() == nil {
		r.consume(s.consumer.PollFetches(ctx))
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.DeadlineExceeded) {
		return nil, cause
	}
	return r.result()
}

func (r *round) produce(ctx context.Context, lane *lane) {
	acknowledged := func(record *kgo.Record, err error) {
		if err != nil {
			r.fail(fmt.Errorf("partition %d: %w", record.Partition, err))
		} else {
			r.note(&r.produceLatency, time.Since(r.start)-readStamp(record.Value).due)
		}
		lane.pool <- record
	}
	var pace *pacer
	if r.rate > 0 {
		var err error
		if pace, err = newPacer(r.start); err != nil {
			r.fail(err)
			return
		}
		defer pace.close()
	}
	for count := uint64(0); r.limit == 0 || r.claimed.Add(1) <= r.limit; count++ {
		var record *kgo.Record
		select {
		case record = <-lane.pool:
		case <-ctx.Done():
			return
		}
		due := time.Since(r.start)
		if pace != nil {
			// Latency counts from the schedule. Counted from the actual send, a stall would
			// delay a few records and go unseen by all those that queued behind them.
			due = dueAt(count, r.rate)
		}
		if due >= r.length {
			lane.pool <- record
			break
		}
		if pace != nil {
			r.note(&r.sendDelay, pace.await(due))
		}
		lane.client.Produce(ctx, lane.address(record, due), acknowledged)
	}
	// A flush fails only when the context ends, and then the cause says more.
	_ = lane.client.Flush(ctx)
}

func (r *round) note(in *histogram, duration time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	in.add(duration)
}

func (r *round) consume(fetches kgo.Fetches) {
	now := time.Since(r.start)
	if err := fetchError(fetches); err != nil {
		r.fail(err)
	}
	fetches.EachRecord(func(record *kgo.Record) {
		if len(record.Value) == r.recordSize {
			stamp := readStamp(record.Value)
			if index, sequence := splitSequence(stamp.sequence); index < len(r.lanes) {
				if lane := r.lanes[index]; lane.ledger.receive(record.Partition, sequence, lane.sent.Load()) {
					r.endToEndLatency.add(now - stamp.due)
				}
				return
			}
		}
		r.lanes[0].ledger.faults.Foreign++
	})
}

// fetchError leaves out the end of the poll's own context.
func fetchError(fetches kgo.Fetches) (first error) {
	fetches.EachError(func(_ string, partition int32, err error) {
		if first == nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			first = fmt.Errorf("consuming partition %d: %w", partition, err)
		}
	})
	return first
}

func (r *round) result() (*benchResult, error) {
	records, seconds, size := r.produceLatency.count, time.Since(r.start).Seconds(), uint64(r.recordSize)
	if records == 0 {
		return nil, errors.New("the round was too short for one record")
	}
	result := &benchResult{
		Records:          records,
		Bytes:            records * size,
		Seconds:          seconds,
		RecordsPerSecond: float64(records) / seconds,
		MiBPerSecond:     float64(records*size) / seconds / (1 << 20),
		Produce:          r.produceLatency.percentiles(),
		EndToEnd:         r.endToEndLatency.percentiles(),
		SendDelay:        r.sendDelay.percentiles(),
		Traffic:          r.traffic.take(),
	}
	for _, lane := range r.lanes {
		result.TotalBytes += lane.sent.Load() * size
		result.Faults.add(lane.ledger.close(lane.sent.Load()))
	}
	return result, nil
}
