package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
)

type saramaScenario struct {
	servers []string
	name    string
}

func (s saramaScenario) run() {
	admin := must(sarama.NewClusterAdmin(s.servers, saramaConfig()))
	defer admin.Close()
	main := sarama.TopicDetail{NumPartitions: int32(len(codecs)), ReplicationFactor: 3}
	main.ConfigEntries = map[string]*string{"retention.ms": &retention}
	check(admin.CreateTopic(s.name, &main, false))
	check(admin.CreateTopic(s.name+"-txn", &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 3}, false))
	check(admin.CreateTopic(s.name+"-gone", &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1}, false))
	s.produce()
	s.consumeInGroup(admin)
	s.transact()
	check(admin.DeleteTopic(s.name + "-gone"))
}

func (s saramaScenario) produce() {
	for partition, codec := range codecs {
		config := saramaConfig()
		check(config.Producer.Compression.UnmarshalText([]byte(codec)))
		producer := must(sarama.NewSyncProducer(s.servers, config))
		var batch []*sarama.ProducerMessage
		for n := range records {
			key, value := sarama.StringEncoder(fmt.Sprint("key-", n)), sarama.StringEncoder(strings.Repeat(codec, 100))
			batch = append(batch, &sarama.ProducerMessage{Topic: s.name, Partition: int32(partition), Key: key, Value: value})
		}
		check(producer.SendMessages(batch))
		check(producer.Close())
	}
}

// reader prints records, and calls done after the last one.
type reader struct {
	count atomic.Int32
	done  func()
}

func (*reader) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*reader) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (r *reader) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		fmt.Printf("read %d %s %s\n", message.Partition, message.Key, message.Value)
		session.MarkMessage(message, "")
		if int(r.count.Add(1)) == records*len(codecs) {
			r.done()
		}
	}
	return nil
}

func (s saramaScenario) consumeInGroup(admin sarama.ClusterAdmin) {
	group := must(sarama.NewConsumerGroup(s.servers, s.name, saramaConfig()))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	handler := &reader{done: func() {
		fmt.Println("members", len(must(admin.DescribeConsumerGroups([]string{s.name}))[0].Members))
		cancel()
	}}
	for ctx.Err() == nil {
		check(group.Consume(ctx, []string{s.name}, handler))
	}
	check(group.Close())
	var sum int64
	for _, block := range must(admin.ListConsumerGroupOffsets(s.name, nil)).Blocks[s.name] {
		sum += block.Offset
	}
	fmt.Println("offsets", sum)
	resource := sarama.ConfigResource{Type: sarama.TopicResource, Name: s.name, ConfigNames: []string{"retention.ms"}}
	fmt.Println("retention", must(admin.DescribeConfig(resource))[0].Value)
}

func (s saramaScenario) transact() {
	topic := s.name + "-txn"
	config := saramaConfig()
	config.Producer.Transaction.ID = topic
	config.Producer.Idempotent, config.Net.MaxOpenRequests = true, 1
	producer := must(sarama.NewSyncProducer(s.servers, config))
	defer producer.Close()
	for _, value := range transactions {
		check(producer.BeginTxn())
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)})
		check(err)
		if value == "aborted" {
			check(producer.AbortTxn())
			continue
		}
		check(producer.AddOffsetsToTxn(map[string][]*sarama.PartitionOffsetMetadata{s.name: {{Offset: 7}}}, topic))
		check(producer.CommitTxn())
	}
	consumer := must(sarama.NewConsumer(s.servers, saramaConfig()))
	defer consumer.Close()
	for message := range must(consumer.ConsumePartition(topic, 0, sarama.OffsetOldest)).Messages() {
		fmt.Println("committed", string(message.Value))
		if string(message.Value) == "last" {
			return
		}
	}
}

// saramaConfig keeps the default protocol version, which is what most applications run with.
func saramaConfig() *sarama.Config {
	config := sarama.NewConfig()
	config.Admin.Timeout = 30 * time.Second
	config.Metadata.Retry.Max, config.Producer.Retry.Max, config.Consumer.Group.Rebalance.Retry.Max = 100, 100, 100
	config.Consumer.Group.Rebalance.Retry.Backoff = 100 * time.Millisecond
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.IsolationLevel = sarama.ReadCommitted
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Return.Successes = true
	return config
}
