package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// benchResult leaves out the warm-up, but for TotalBytes and Faults.
type benchResult struct {
	Records uint64 `json:"records"`
	// Until the last record was both acknowledged and consumed.
	Seconds          float64 `json:"seconds"`
	RecordsPerSecond float64 `json:"records_per_second"`
	MiBPerSecond     float64 `json:"mib_per_second"`
	// The bytes of all values sent, to set against what the brokers spent during the whole run.
	TotalBytes uint64      `json:"total_bytes"`
	Produce    percentiles `json:"produce_ms"`
	EndToEnd   percentiles `json:"end_to_end_ms"`
	Faults     faults      `json:"faults"`
}

func (r *benchResult) err() error { return r.Faults.err() }

// benchRun is one producer and one consumer, which share a clock.
type benchRun struct {
	*benchOptions
	start time.Time
	sent  atomic.Uint64
	// Written by the producer's promises, which franz-go calls one at a time.
	produceLatency histogram
	// Written by the consumer.
	endToEndLatency histogram
	ledger          *ledger
}

func bench(ctx context.Context, options *benchOptions) (*benchResult, error) {
	producer, err := options.connection.newClient(options.producerOptions()...)
	if err != nil {
		return nil, err
	}
	defer producer.Close()

	setup, endSetup := context.WithTimeout(ctx, options.timeout)
	defer endSetup()
	offsets, err := options.topic.prepare(setup, producer)
	if err != nil {
		return nil, err
	}
	consumer, err := options.connection.newClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{options.topic.name: offsets}),
		kgo.MetadataMinAge(100*time.Millisecond),
	)
	if err != nil {
		return nil, err
	}
	defer consumer.Close()

	pool := newRecordPool(options.recordsInFlight(), options.recordSize)
	run := &benchRun{benchOptions: options, start: time.Now(), ledger: newLedger()}
	if err := run.exchange(ctx, producer, consumer, pool); err != nil {
		return nil, err
	}
	return run.result()
}

// exchange returns when every record is consumed, or when the wait for the missing ones is over.
func (r *benchRun) exchange(ctx context.Context, producer, consumer *kgo.Client, pool chan *kgo.Record) error {
	ctx, endRun := context.WithTimeout(ctx, r.warmup+r.duration+r.timeout)
	defer endRun()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	producing, endProducing := context.WithCancel(ctx)
	produced := make(chan error, 1)
	go func() {
		defer endProducing()
		produced <- r.produce(ctx, producer, pool, fail)
	}()
	for producing.Err() == nil {
		r.consume(consumer.PollFetches(producing), fail)
	}
	if err := <-produced; err != nil {
		return fmt.Errorf("not every record was acknowledged: %w", err)
	}
	for r.ledger.distinct < r.sent.Load() && ctx.Err() == nil {
		r.consume(consumer.PollFetches(ctx), fail)
	}
	if cause := context.Cause(ctx); !errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	return nil
}

func (r *benchRun) produce(ctx context.Context, client *kgo.Client, pool chan *kgo.Record, fail func(error)) error {
	acknowledged := func(record *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("partition %d: %w", record.Partition, err))
		} else if due := readStamp(record.Value).due; due >= r.warmup {
			r.produceLatency.add(time.Since(r.start) - due)
		}
		pool <- record
	}
	for measured := uint64(0); r.records == 0 || measured < r.records; {
		var record *kgo.Record
		select {
		case record = <-pool:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		next := stamp{sequence: r.sent.Load(), due: time.Since(r.start)}
		if r.rate > 0 {
			// Latency counts from the schedule. Counted from the actual send, a stall would
			// delay a few records and go unseen by all those that queued behind them.
			next.due = time.Duration(float64(next.sequence) / r.rate * float64(time.Second))
		}
		if next.due >= r.warmup+r.duration {
			break
		}
		if r.rate > 0 {
			time.Sleep(next.due - time.Since(r.start))
		}
		if next.due >= r.warmup {
			measured++
		}
		*record = kgo.Record{Value: record.Value}
		next.writeTo(record.Value)
		r.sent.Add(1)
		client.Produce(ctx, record, acknowledged)
	}
	// A flush fails only when the context ends, and then the cause says more.
	_ = client.Flush(ctx)
	return context.Cause(ctx)
}

func (r *benchRun) consume(fetches kgo.Fetches, fail func(error)) {
	now, sent := time.Since(r.start), r.sent.Load()
	fetches.EachError(func(_ string, partition int32, err error) {
		if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			fail(fmt.Errorf("consuming partition %d: %w", partition, err))
		}
	})
	fetches.EachRecord(func(record *kgo.Record) {
		if len(record.Value) != r.recordSize {
			r.ledger.faults.Foreign++
			return
		}
		stamp := readStamp(record.Value)
		if r.ledger.receive(record.Partition, stamp.sequence, sent) && stamp.due >= r.warmup {
			r.endToEndLatency.add(now - stamp.due)
		}
	})
}

func (r *benchRun) result() (*benchResult, error) {
	records, seconds := r.produceLatency.count, (time.Since(r.start) - r.warmup).Seconds()
	if records == 0 {
		return nil, errors.New("no record was sent after the warm-up")
	}
	perSecond := float64(records) / seconds
	return &benchResult{
		Records:          records,
		Seconds:          seconds,
		RecordsPerSecond: perSecond,
		MiBPerSecond:     perSecond * float64(r.recordSize) / (1 << 20),
		TotalBytes:       r.sent.Load() * uint64(r.recordSize),
		Produce:          r.produceLatency.percentiles(),
		EndToEnd:         r.endToEndLatency.percentiles(),
		Faults:           r.ledger.close(r.sent.Load()),
	}, nil
}
