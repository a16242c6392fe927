package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

type franzScenario struct {
	servers        []string
	name, protocol string
}

func (s franzScenario) run() {
	ctx := context.Background()
	admin := kadm.NewClient(s.client())
	defer admin.Close()
	must(admin.CreateTopic(ctx, int32(len(codecs)), 3, map[string]*string{"retention.ms": &retention}, s.name))
	must(admin.CreateTopic(ctx, 1, 3, nil, s.name+"-txn"))
	must(admin.CreateTopic(ctx, 1, 1, nil, s.name+"-gone"))
	s.produce(ctx)
	s.consumeInGroup(ctx, admin)
	s.transact(ctx)
	must(admin.DeleteTopic(ctx, s.name+"-gone"))
}

func (s franzScenario) produce(ctx context.Context) {
	compressions := []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	}
	for partition, codec := range codecs {
		producer := s.client(kgo.ProducerBatchCompression(compressions[partition]))
		var batch []*kgo.Record
		for n := range records {
			record := kgo.KeyStringRecord(fmt.Sprint("key-", n), strings.Repeat(codec, 100))
			record.Topic, record.Partition = s.name, int32(partition)
			batch = append(batch, record)
		}
		check(producer.ProduceSync(ctx, batch...).FirstErr())
		producer.Close()
	}
}

func (s franzScenario) consumeInGroup(ctx context.Context, admin *kadm.Client) {
	consumer := s.client(s.inGroup(s.name)...)
	for left := records * len(codecs); left > 0; {
		fetches := consumer.PollFetches(ctx)
		check(fetches.Err())
		for record := range fetches.RecordsAll() {
			fmt.Printf("read %d %s %s\n", record.Partition, record.Key, record.Value)
			left--
		}
	}
	check(consumer.CommitUncommittedOffsets(ctx))
	if s.protocol == "consumer" {
		fmt.Println("members", len(must(admin.DescribeConsumerGroups(ctx, s.name))[s.name].Members))
	} else {
		fmt.Println("members", len(must(admin.DescribeGroups(ctx, s.name))[s.name].Members))
	}
	consumer.Close()
	var sum int64
	must(admin.FetchOffsets(ctx, s.name)).Each(func(offset kadm.OffsetResponse) { sum += offset.At })
	fmt.Println("offsets", sum)
	for _, setting := range must(admin.DescribeTopicConfigs(ctx, s.name))[0].Configs {
		if setting.Key == "retention.ms" {
			fmt.Println("retention", setting.MaybeValue())
		}
	}
}

// franz-go commits what a transaction has polled, so the committed ones poll 7 records of partition 0 between them.
func (s franzScenario) transact(ctx context.Context) {
	topic := s.name + "-txn"
	session := must(kgo.NewGroupTransactSession(s.options(append(s.inGroup(topic), kgo.TransactionalID(topic))...)...))
	defer session.Close()
	session.Client().PauseFetchPartitions(map[string][]int32{s.name: {1, 2, 3, 4}})
	for _, value := range transactions {
		for left := map[string]int{"first": 3, "aborted": 1, "last": 4}[value]; left > 0; {
			fetches := session.PollRecords(ctx, left)
			check(fetches.Err())
			left -= fetches.NumRecords()
		}
		check(session.Begin())
		check(session.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
		must(session.End(ctx, value != "aborted"))
	}
	reader := s.client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	defer reader.Close()
	for {
		for record := range reader.PollFetches(ctx).RecordsAll() {
			fmt.Println("committed", string(record.Value))
			if string(record.Value) == "last" {
				return
			}
		}
	}
}

func (s franzScenario) inGroup(group string) []kgo.Opt {
	options := []kgo.Opt{kgo.ConsumerGroup(group), kgo.ConsumeTopics(s.name), kgo.DisableAutoCommit()}
	if s.protocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	return options
}

func (s franzScenario) client(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(s.options(options...)...))
}

func (s franzScenario) options(own ...kgo.Opt) []kgo.Opt {
	return append(own, kgo.SeedBrokers(s.servers...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
}
