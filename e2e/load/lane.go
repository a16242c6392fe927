package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// A stamp's sequence holds the lane's index above this many bits.
	sequenceBits = 48
	maxLanes     = 1 << (64 - sequenceBits)
	// So many that a partition without a key is all but impossible.
	keysPerPartition = 32
)

// lane is one producer. Its records are in order among themselves, and in none with another lane's.
type lane struct {
	index  int
	client *kgo.Client
	// Where its records may go. With none, the client decides.
	routes []route
	pool   chan *kgo.Record
	sent   atomic.Uint64
	ledger *ledger
}

type route struct {
	key       []byte
	partition int32
}

// address makes a record from the pool the lane's next one.
func (l *lane) address(record *kgo.Record, due time.Duration) *kgo.Record {
	*record = kgo.Record{Value: record.Value}
	if len(l.routes) > 0 {
		route := l.routes[rand.IntN(len(l.routes))]
		record.Key, record.Partition = route.key, route.partition
	}
	stamp{uint64(l.index)<<sequenceBits | (l.sent.Add(1) - 1), due}.writeTo(record.Value)
	return record
}

func splitSequence(stamped uint64) (lane int, sequence uint64) {
	return int(stamped >> sequenceBits), stamped & (1<<sequenceBits - 1)
}

// dealRoutes gives each lane the partitions of one leader, so that it produces over one connection.
// Keys fall on partitions as they do in the Java client.
func dealRoutes(leaders []int32, lanes int, keyed bool) [][]route {
	byLeader := map[int32][]route{}
	if keyed {
		partitioner := kgo.StickyKeyPartitioner(nil).ForTopic("")
		for number := range keysPerPartition * len(leaders) {
			key := fmt.Appendf(nil, "%08d", number)
			partition := partitioner.Partition(&kgo.Record{Key: key}, len(leaders))
			byLeader[leaders[partition]] = append(byLeader[leaders[partition]], route{key, int32(partition)})
		}
	} else {
		for partition, leader := range leaders {
			byLeader[leader] = append(byLeader[leader], route{nil, int32(partition)})
		}
	}
	brokers, dealt := slices.Sorted(maps.Keys(byLeader)), make([][]route, lanes)
	for index := range dealt {
		dealt[index] = byLeader[brokers[index%len(brokers)]]
	}
	return dealt
}
