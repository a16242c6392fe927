package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	historyPatience = time.Second
	producerCount   = 2
	// Each producer sends up to this many records at once, which keeps several requests in flight.
	longestBurst = 5
)

type historyOptions struct {
	connection        connection
	topic             topic
	file              string
	rate              float64
	duration, timeout time.Duration
}

func parseHistoryOptions(args []string) (*historyOptions, error) {
	var o historyOptions
	flags := flag.NewFlagSet("history", flag.ContinueOnError)
	o.connection.addFlags(flags)
	o.topic.addFlags(flags)
	flags.StringVar(&o.file, "file", "", "where to write the history (required)")
	flags.Float64Var(&o.rate, "rate", 150, "records per second")
	flags.DurationVar(&o.duration, "duration", time.Hour, "go on for this long, or until SIGINT or SIGTERM; the faults must be over by then")
	flags.DurationVar(&o.timeout, "timeout", time.Minute, "how long to wait for the topic, and for the last writes and reads")
	if err := parseFlags(flags, args); err != nil {
		return nil, err
	}
	switch {
	case o.file == "":
		return nil, errors.New("-file is required")
	case !(o.rate > 0) || o.duration <= 0 || o.timeout <= 0:
		return nil, errors.New("-rate, -duration and -timeout must be positive")
	}
	// A leader that is cut off from the cluster answers fetches without an error, so only a refresh ends the wait.
	o.connection.tuning = append(impatient(historyPatience), kgo.MetadataMaxAge(historyPatience/2))
	// By default a broker that dies between a connection's first request and its answer fails every buffered record.
	o.connection.tuning = append(o.connection.tuning, kgo.AlwaysRetryEOF())
	return &o, o.connection.validate()
}

type historyResult struct {
	Sent int64 `json:"sent"`
}

// The verdict is the checker's.
func (*historyResult) err() error { return nil }

// recording is one run of the history mode.
type recording struct {
	*historyOptions
	journal    *journal
	partitions int32
	sent       atomic.Int64
	// Ends with the first thing that goes wrong.
	alive context.Context
	fail  context.CancelCauseFunc
}

func recordHistory(stop context.Context, options *historyOptions) (*historyResult, error) {
	file, err := os.Create(options.file)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := &recording{historyOptions: options, journal: newJournal(file, options.topic.name)}
	r.alive, r.fail = context.WithCancelCause(context.Background())
	defer r.fail(nil)
	if err := errors.Join(r.run(stop), context.Cause(r.alive)); err != nil {
		return nil, err
	}
	return &historyResult{r.sent.Load()}, r.journal.failure
}

func (r *recording) run(stop context.Context) error {
	// A commit that the client repeated could land twice, the second time after its successor.
	asker, err := r.connection.newClient(kgo.RequestRetries(0))
	if err != nil {
		return err
	}
	defer asker.Close()
	producers := make([]*kgo.Client, producerCount)
	for index := range producers {
		if producers[index], err = r.newProducer(); err != nil {
			return err
		}
		defer producers[index].Close()
	}
	if err := r.prepare(stop, producers[0]); err != nil {
		return err
	}

	busy, rest := context.WithTimeout(stop, r.duration)
	defer rest()
	defer context.AfterFunc(r.alive, rest)()
	var clients sync.WaitGroup
	var groups []string
	for index, producer := range producers {
		clients.Go(func() { r.produce(busy, producer, index) })
	}
	clients.Go(func() { r.consume(busy) })
	clients.Go(func() { r.askForLatest(busy, asker) })
	clients.Go(func() { groups = r.commit(busy, asker) })
	clients.Wait()

	defer time.AfterFunc(r.timeout, func() { r.fail(errors.New("-timeout passed during the last writes and reads")) }).Stop()
	r.journal.write(event{"event": "healed"})
	for index, producer := range producers {
		for partition := range r.partitions {
			r.send(producer, index, partition)
		}
		if err := producer.Flush(r.alive); err != nil {
			return err
		}
	}
	return errors.Join(r.fetchCommitted(asker, groups), r.readAll(asker))
}

func (r *recording) prepare(stop context.Context, client *kgo.Client) error {
	setup, end := context.WithTimeout(stop, r.timeout)
	defer end()
	starts, err := r.topic.prepare(setup, client)
	for partition, start := range starts {
		if start.EpochOffset().Offset != 0 {
			return fmt.Errorf("a history needs an empty topic, and %s-%d has records", r.topic.name, partition)
		}
	}
	r.partitions = int32(len(starts))
	return err
}

func (r *recording) newProducer() (*kgo.Client, error) {
	return r.connection.newClient(
		kgo.DefaultProduceTopic(r.topic.name),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		// Otherwise the client numbers its records anew, and hides that a broker forgot some.
		kgo.StopProducerOnDataLossDetected(),
	)
}

func (r *recording) produce(busy context.Context, client *kgo.Client, producer int) {
	perRecord := time.Duration(producerCount / r.rate * float64(time.Second))
	for burst := 0; pause(busy, time.Duration(burst)*perRecord); {
		burst = 1 + rand.IntN(longestBurst)
		for range burst {
			r.send(client, producer, rand.Int32N(r.partitions))
		}
	}
}

// send retries for ever, so a write that fails has met an error that no fault excuses.
func (r *recording) send(client *kgo.Client, producer int, partition int32) {
	value := r.sent.Add(1)
	r.journal.note("send", partition, event{"producer": fmt.Sprint("producer-", producer), "value": value})
	record := &kgo.Record{Partition: partition, Value: fmt.Appendf(nil, valueFormat, value)}
	client.TryProduce(r.alive, record, func(record *kgo.Record, err error) {
		if err != nil {
			r.fail(fmt.Errorf("writing %d to partition %d: %w", value, partition, err))
			return
		}
		r.journal.note("ack", partition, event{"value": value, "offset": record.Offset})
	})
}

// readAll reads every log once more from its start, with a new client.
func (r *recording) readAll(asker *kgo.Client) error {
	var ends kadm.ListedOffsets
	if err := r.insist("listing the end offsets", func() (err error) {
		ends, err = kadm.NewClient(asker).ListEndOffsets(r.alive, r.topic.name)
		return errors.Join(err, ends.Error())
	}); err != nil {
		return err
	}
	next, logs := make([]int64, r.partitions), make([][]placed, r.partitions)
	consumer, err := r.newConsumer(next)
	if err != nil {
		return err
	}
	defer consumer.Close()
	for partition := range r.partitions {
		for next[partition] < ends[r.topic.name][partition].Offset {
			fetches := consumer.PollFetches(r.alive)
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("reading the records back: %w", err)
			}
			fetches.EachRecord(func(record *kgo.Record) {
				logs[record.Partition], next[record.Partition] = append(logs[record.Partition], place(record)), record.Offset+1
			})
		}
		r.journal.note("final", partition, event{"start": 0, "records": append([]placed{}, logs[partition]...)})
	}
	return nil
}

// insist repeats a step until it succeeds or the run fails.
func (r *recording) insist(what string, step func() error) error {
	for {
		err := step()
		if err == nil {
			return nil
		}
		if !pause(r.alive, askInterval) {
			return fmt.Errorf("%s: %w", what, err)
		}
	}
}

// pause says whether the time passed before the context ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
