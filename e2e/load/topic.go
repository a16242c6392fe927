package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// topic is the topic of a run. Nothing else may write to it meanwhile.
type topic struct {
	name                 string
	partitions, replicas int
	configs              map[string]*string
}

func (t *topic) addFlags(flags *flag.FlagSet) {
	t.configs = map[string]*string{}
	flags.StringVar(&t.name, "topic", "load", "the topic, which is created unless it exists")
	flags.IntVar(&t.partitions, "partitions", 6, "partitions of a new topic")
	flags.IntVar(&t.replicas, "replicas", 3, "replication factor of a new topic")
	flags.Func("config", "`name=value` setting of a new topic; may be repeated", func(setting string) error {
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return errors.New("expected name=value")
		}
		t.configs[name] = &value
		return nil
	})
}

// prepare creates the topic if need be, waits until every partition's leader answers,
// and returns the offsets at which this run's records will start.
func (t *topic) prepare(ctx context.Context, client *kgo.Client) (map[int32]kgo.Offset, error) {
	admin := kadm.NewClient(client)
	_, err := admin.CreateTopic(ctx, int32(t.partitions), int16(t.replicas), t.configs, t.name)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return nil, fmt.Errorf("creating topic %s: %w", t.name, err)
	}
	for {
		ends, err := admin.ListEndOffsets(ctx, t.name)
		if err = errors.Join(err, ends.Error()); err == nil && len(ends[t.name]) > 0 {
			return ends.KOffsets()[t.name], nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the leaders of %s: %w", t.name, errors.Join(err, ctx.Err()))
		case <-time.After(200 * time.Millisecond):
			client.PurgeTopicsFromClient(t.name)
		}
	}
}

// leaders returns the leader of each partition, once all have one.
func (t *topic) leaders(ctx context.Context, client *kgo.Client) ([]int32, error) {
	for {
		topics, err := kadm.NewClient(client).ListTopics(ctx, t.name)
		var leaders []int32
		for _, partition := range topics[t.name].Partitions.Sorted() {
			leaders = append(leaders, partition.Leader)
		}
		if err == nil && len(leaders) > 0 && slices.Min(leaders) >= 0 {
			return leaders, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the leaders of %s: %w", t.name, errors.Join(err, ctx.Err()))
		case <-time.After(200 * time.Millisecond):
			client.PurgeTopicsFromClient(t.name)
		}
	}
}
