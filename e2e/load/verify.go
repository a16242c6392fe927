package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type verifyOptions struct {
	connection        connection
	topic             topic
	rate              float64
	duration, timeout time.Duration
}

func parseVerifyOptions(args []string) (*verifyOptions, error) {
	var o verifyOptions
	flags := flag.NewFlagSet("verify", flag.ContinueOnError)
	o.connection.addFlags(flags)
	o.topic.addFlags(flags)
	flags.Float64Var(&o.rate, "rate", 200, "records per second")
	flags.DurationVar(&o.duration, "duration", 10*time.Minute, "produce for this long, or until SIGINT or SIGTERM")
	flags.DurationVar(&o.timeout, "timeout", time.Minute, "how long to wait for the topic, for the last acknowledgements, and for the records")
	if err := parseFlags(flags, args); err != nil {
		return nil, err
	}
	if !(o.rate > 0) || o.duration <= 0 || o.timeout <= 0 {
		return nil, errors.New("-rate, -duration and -timeout must be positive")
	}
	return &o, o.connection.validate()
}

type verifyResult struct {
	Acknowledged uint64 `json:"acknowledged"`
	// The longest that a record waited for its acknowledgement.
	LongestWaitMs int64  `json:"longest_wait_ms"`
	Faults        faults `json:"faults"`
}

func (r *verifyResult) err() error { return r.Faults.err() }

// position is where a broker said that it put a record.
type position struct {
	partition int32
	offset    int64
}

// history is written by the producer's promises, which franz-go calls one at a time.
type history struct {
	sequenceAt map[position]uint64
	// For each partition, the offset after its last acknowledged record.
	ends         map[int32]int64
	acknowledged uint64
	longestWait  time.Duration
}

func newHistory() *history {
	return &history{sequenceAt: map[position]uint64{}, ends: map[int32]int64{}}
}

func (h *history) acknowledge(at position, sequence uint64) {
	h.sequenceAt[at] = sequence
	h.ends[at.partition] = max(h.ends[at.partition], at.offset+1)
	h.acknowledged++
}

// check enters a record into the ledger, unless it is not the one that was acknowledged at its offset.
func (h *history) check(record *kgo.Record, ledger *ledger) {
	sequence, isKnown := h.sequenceAt[position{record.Partition, record.Offset}]
	if isKnown && len(record.Value) == stampSize && readStamp(record.Value).sequence == sequence {
		ledger.receive(record.Partition, sequence, h.acknowledged)
	} else {
		ledger.faults.Foreign++
	}
}

// verify produces until `stop` ends, and only then reads: a consumer that followed along would
// have seen records that the cluster lost afterwards. It writes a line to `progress` at the first
// acknowledgement, which tells a test that it can start to break things.
func verify(stop context.Context, options *verifyOptions, progress io.Writer) (*verifyResult, error) {
	producer, err := options.connection.newClient(
		kgo.DefaultProduceTopic(options.topic.name),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
		kgo.MetadataMinAge(100*time.Millisecond),
		// Otherwise the client numbers its records anew, and hides that a broker forgot some.
		kgo.StopProducerOnDataLossDetected(),
	)
	if err != nil {
		return nil, err
	}
	defer producer.Close()

	setup, endSetup := context.WithTimeout(stop, options.timeout)
	defer endSetup()
	starts, err := options.topic.prepare(setup, producer)
	if err != nil {
		return nil, err
	}
	history, err := options.produce(stop, producer, progress)
	if err != nil {
		return nil, fmt.Errorf("not every record was acknowledged: %w", err)
	}
	faults, err := options.readBack(starts, history)
	if err != nil {
		return nil, err
	}
	return &verifyResult{history.acknowledged, history.longestWait.Milliseconds(), faults}, nil
}

func (o *verifyOptions) produce(stop context.Context, client *kgo.Client, progress io.Writer) (*history, error) {
	sending, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	stop, end := context.WithTimeout(stop, o.duration)
	defer end()
	defer context.AfterFunc(stop, func() {
		time.AfterFunc(o.timeout, func() { fail(errors.New("-timeout passed")) })
	})()

	history, start := newHistory(), time.Now()
	acknowledged := func(record *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("partition %d: %w", record.Partition, err))
			return
		}
		if history.acknowledged == 0 {
			fmt.Fprintln(progress, "producing")
		}
		stamp := readStamp(record.Value)
		history.acknowledge(position{record.Partition, record.Offset}, stamp.sequence)
		history.longestWait = max(history.longestWait, time.Since(start)-stamp.due)
	}
	for sequence := uint64(0); sequence == 0 || (stop.Err() == nil && sending.Err() == nil); sequence++ {
		next := stamp{sequence, time.Duration(float64(sequence) / o.rate * float64(time.Second))}
		time.Sleep(next.due - time.Since(start))
		record := &kgo.Record{Value: make([]byte, stampSize)}
		next.writeTo(record.Value)
		client.Produce(sending, record, acknowledged)
	}
	// A flush fails only when the context ends, and then the cause says more.
	_ = client.Flush(sending)
	return history, context.Cause(sending)
}

func (o *verifyOptions) readBack(starts map[int32]kgo.Offset, history *history) (faults, error) {
	consumer, err := o.connection.newClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{o.topic.name: starts}),
		kgo.MetadataMinAge(100*time.Millisecond),
	)
	if err != nil {
		return faults{}, err
	}
	defer consumer.Close()
	ctx, end := context.WithTimeout(context.Background(), o.timeout)
	defer end()

	ledger, unfinished := newLedger(), maps.Clone(history.ends)
	for len(unfinished) > 0 && ctx.Err() == nil {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil && ctx.Err() == nil {
			return faults{}, fmt.Errorf("reading the records back: %w", err)
		}
		fetches.EachRecord(func(record *kgo.Record) {
			history.check(record, ledger)
			if record.Offset+1 >= unfinished[record.Partition] {
				delete(unfinished, record.Partition)
			}
		})
	}
	return ledger.close(history.acknowledged), nil
}
