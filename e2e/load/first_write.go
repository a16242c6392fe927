package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The client's backoff would otherwise be most of what is measured. A shorter one would take
// processor time from the brokers that are starting.
const firstWritePause = 20 * time.Millisecond

type firstWriteOptions struct {
	connection connection
	topic      topic
	timeout    time.Duration
}

func parseFirstWriteOptions(args []string) (*firstWriteOptions, error) {
	var o firstWriteOptions
	flags := flag.NewFlagSet("first-write", flag.ContinueOnError)
	o.connection.addFlags(flags)
	o.topic.addFlags(flags)
	flags.DurationVar(&o.timeout, "timeout", 2*time.Minute, "how long to keep trying")
	if err := parseFlags(flags, args); err != nil {
		return nil, err
	}
	if o.timeout <= 0 {
		return nil, errors.New("-timeout must be positive")
	}
	return &o, o.connection.validate()
}

type firstWriteResult struct {
	// In seconds since 1970, to set against when the brokers were started.
	AcknowledgedAt float64 `json:"acknowledged_at"`
}

func (r *firstWriteResult) err() error { return nil }

// firstWrite creates a topic as soon as a starting cluster can, writes one record, and reads it back.
func firstWrite(ctx context.Context, options *firstWriteOptions) (*firstWriteResult, error) {
	ctx, end := context.WithTimeout(ctx, options.timeout)
	defer end()
	if err := options.createTopic(ctx); err != nil {
		return nil, err
	}
	client, err := options.newClient(kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	name, value := options.topic.name, time.Now().String()
	written, err := client.ProduceSync(ctx, &kgo.Record{Topic: name, Value: []byte(value)}).First()
	if err != nil {
		return nil, fmt.Errorf("writing: %w", err)
	}
	result := &firstWriteResult{float64(time.Now().UnixMicro()) / 1e6}

	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{name: {written.Partition: kgo.NewOffset().At(written.Offset)}})
	fetches := client.PollRecords(ctx, 1)
	if records := fetches.Records(); len(records) == 0 || string(records[0].Value) != value {
		return nil, errors.Join(errors.New("the record was not read back"), fetches.Err())
	}
	return result, nil
}

func (o *firstWriteOptions) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	backoff := kgo.RetryBackoffFn(func(int) time.Duration { return firstWritePause })
	return o.connection.newClient(append(options, backoff, kgo.MetadataMinAge(firstWritePause))...)
}

// Each attempt has a new client, which remembers nothing of the cluster as it was half started.
func (o *firstWriteOptions) createTopic(ctx context.Context) error {
	for t := o.topic; ; {
		client, err := o.newClient(kgo.RequestRetries(0))
		if err != nil {
			return err
		}
		_, err = kadm.NewClient(client).CreateTopic(ctx, int32(t.partitions), int16(t.replicas), t.configs, t.name)
		client.Close()
		if err == nil || errors.Is(err, kerr.TopicAlreadyExists) {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("creating topic %s: %w", t.name, err)
		case <-time.After(firstWritePause):
		}
	}
}
