package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type readOptions struct {
	connection   connection
	topic        string
	mibPerSecond float64
	duration     time.Duration
}

func parseReadOptions(args []string) (*readOptions, error) {
	var o readOptions
	flags := flag.NewFlagSet("read", flag.ContinueOnError)
	o.connection.addFlags(flags)
	flags.StringVar(&o.topic, "topic", "load", "the topic, which must have neither transactions nor compaction")
	flags.Float64Var(&o.mibPerSecond, "mib-per-second", 0, "take values no faster than this; 0 sets no limit")
	flags.DurationVar(&o.duration, "duration", 10*time.Minute, "read for this long, or until SIGINT or SIGTERM")
	if err := parseFlags(flags, args); err != nil {
		return nil, err
	}
	if !(o.mibPerSecond >= 0) || o.duration <= 0 {
		return nil, errors.New("-mib-per-second must not be negative, and -duration must be positive")
	}
	return &o, o.connection.validate()
}

type readResult struct {
	Records uint64  `json:"records"`
	Bytes   uint64  `json:"bytes"`
	Seconds float64 `json:"seconds"`
	Faults  faults  `json:"faults"`
}

func (r *readResult) err() error { return r.Faults.err() }

// count checks that a record has the offset after the last one of its partition.
func (r *readResult) count(record *kgo.Record, next map[int32]int64) {
	if expected, isKnown := next[record.Partition]; isKnown && record.Offset < expected {
		r.Faults.Duplicated++
		return
	} else if isKnown {
		r.Faults.Missing += uint64(record.Offset - expected)
	}
	next[record.Partition] = record.Offset + 1
	r.Records++
	r.Bytes += uint64(len(record.Value))
}

// read consumes a topic from its start until `stop` ends. It writes a line to `progress` at the first record.
func read(stop context.Context, options *readOptions, progress io.Writer) (*readResult, error) {
	consumer, err := options.connection.newClient(append(steadyOptions(), kgo.ConsumeTopics(options.topic))...)
	if err != nil {
		return nil, err
	}
	defer consumer.Close()
	defer collectSeldom()()
	stop, end := context.WithTimeout(stop, options.duration)
	defer end()

	// Few enough that a slow reader asks for more at an even pace.
	const recordsPerPoll = 1024
	result, next, start := &readResult{}, map[int32]int64{}, time.Now()
	for stop.Err() == nil {
		fetches := consumer.PollRecords(stop, recordsPerPoll)
		if err := fetchError(fetches); err != nil {
			return nil, err
		}
		if result.Records == 0 && fetches.NumRecords() > 0 {
			fmt.Fprintln(progress, "reading")
			start = time.Now()
		}
		fetches.EachRecord(func(record *kgo.Record) { result.count(record, next) })
		if options.mibPerSecond > 0 {
			earned := time.Duration(float64(result.Bytes) / (1 << 20) / options.mibPerSecond * float64(time.Second))
			select {
			case <-stop.Done():
			case <-time.After(earned - time.Since(start)):
			}
		}
	}
	result.Seconds = time.Since(start).Seconds()
	return result, nil
}
