package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	askInterval     = 100 * time.Millisecond
	commitsPerGroup = 10
)

func (r *recording) newConsumer(next []int64) (*kgo.Client, error) {
	offsets := map[int32]kgo.Offset{}
	for partition, offset := range next {
		offsets[int32(partition)] = kgo.NewOffset().At(offset)
	}
	return r.connection.newClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{r.topic.name: offsets}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
	)
}

// consume follows the logs. After an error a new client goes on from the same place, so that it is
// the checker that judges whether anything was taken back.
func (r *recording) consume(busy context.Context) {
	next := make([]int64, r.partitions)
	for pause(busy, askInterval) {
		consumer, err := r.newConsumer(next)
		if err != nil {
			r.fail(err)
			return
		}
		for err == nil {
			fetches := consumer.PollFetches(busy)
			if err = fetches.Err(); err == nil {
				fetches.EachPartition(func(read kgo.FetchTopicPartition) { r.noteRead(read, &next[read.Partition]) })
			}
		}
		consumer.Close()
		if busy.Err() == nil {
			fmt.Fprintln(os.Stderr, "the consumer starts again:", err)
		}
	}
}

func (r *recording) noteRead(read kgo.FetchTopicPartition, next *int64) {
	var records []placed
	read.EachRecord(func(record *kgo.Record) { records = append(records, place(record)) })
	if len(records) > 0 {
		r.journal.note("read", read.Partition, event{"from": *next, "records": records})
		*next = records[len(records)-1][0] + 1
	}
}

// askForLatest never goes back to an older leader: one that is cut off may give an old answer, as in Kafka.
func (r *recording) askForLatest(busy context.Context, client *kgo.Client) {
	leaders := map[int32]kmsg.MetadataResponseTopicPartition{}
	metadata := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &r.topic.name}}}
	for pause(busy, askInterval) {
		if known, err := metadata.RequestWith(busy, client); err == nil && len(known.Topics) == 1 {
			for _, seen := range known.Topics[0].Partitions {
				if seen.Leader >= 0 && seen.LeaderEpoch >= leaders[seen.Partition].LeaderEpoch {
					leaders[seen.Partition] = seen
				}
			}
		}
		for partition, led := range leaders {
			request := kmsg.NewPtrListOffsetsRequest()
			asked := kmsg.ListOffsetsRequestTopicPartition{Partition: partition, CurrentLeaderEpoch: led.LeaderEpoch, Timestamp: -1}
			request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: r.topic.name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}}}
			request.TimeoutMillis = int32(historyPatience.Milliseconds())
			response, err := request.RequestWith(busy, client.Broker(int(led.Leader)))
			if err != nil {
				continue
			}
			if answer := response.Topics[0].Partitions[0]; answer.ErrorCode == 0 {
				r.journal.note("latest", partition, event{"client": "asker", "offset": answer.Offset})
			}
		}
	}
}

// commit returns its groups. It keeps moving on to a new one, since a later commit would cover up a lost one.
func (r *recording) commit(busy context.Context, client *kgo.Client) []string {
	var groups []string
	for offset := int64(0); pause(busy, askInterval); offset++ {
		if offset%commitsPerGroup == 0 {
			groups = append(groups, fmt.Sprintf("%s-group-%d", r.topic.name, len(groups)))
		}
		group, offsets := groups[len(groups)-1], kadm.Offsets{}
		offsets.AddOffset(r.topic.name, 0, offset, -1)
		r.journal.note("commit", 0, event{"group": group, "offset": offset})
		if kadm.NewClient(client).CommitAllOffsets(busy, group, offsets) == nil {
			r.journal.note("committed", 0, event{"group": group, "offset": offset})
		}
	}
	return groups
}

func (r *recording) fetchCommitted(client *kgo.Client, groups []string) error {
	for _, group := range groups {
		var fetched kadm.OffsetResponses
		if err := r.insist("fetching the offset of "+group, func() (err error) {
			fetched, err = kadm.NewClient(client).FetchOffsets(r.alive, group)
			if errors.Is(err, kerr.GroupIDNotFound) {
				return nil
			}
			return errors.Join(err, fetched.Error())
		}); err != nil {
			return err
		}
		fields := event{"group": group, "offset": nil}
		if found, exists := fetched.Lookup(r.topic.name, 0); exists && found.At >= 0 {
			fields["offset"] = found.At
		}
		r.journal.note("fetched", 0, fields)
	}
	return nil
}
