package main

import (
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// traffic is what the producers really sent, which a client's settings only bound.
type traffic struct {
	// Those that carried produce requests.
	Connections       int    `json:"connections"`
	Requests          uint64 `json:"requests"`
	Batches           uint64 `json:"batches"`
	CompressedBatches uint64 `json:"compressed_batches"`
	// Of the batches' records, as sent.
	Bytes uint64 `json:"bytes"`
}

type trafficMeter struct {
	mutex sync.Mutex
	sum   traffic
	links map[link]struct{}
}

type link struct {
	lane   int
	broker int32
}

// take returns the traffic since the last call.
func (m *trafficMeter) take() traffic {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	taken := m.sum
	taken.Connections = len(m.links)
	m.sum, m.links = traffic{}, nil
	return taken
}

func (m *trafficMeter) hook(lane int) kgo.Hook { return &trafficHook{m, lane} }

type trafficHook struct {
	*trafficMeter
	lane int
}

func (h *trafficHook) OnBrokerWrite(broker kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key != kmsg.Produce.Int16() || err != nil {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.links == nil {
		h.links = map[link]struct{}{}
	}
	h.links[link{h.lane, broker.NodeID}] = struct{}{}
	h.sum.Requests++
}

func (h *trafficHook) OnProduceBatchWritten(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.ProduceBatchMetrics) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.sum.Batches++
	h.sum.Bytes += uint64(batch.CompressedBytes)
	if batch.CompressionType != 0 {
		h.sum.CompressedBatches++
	}
}
