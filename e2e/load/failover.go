package main

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const failoverPatience = 250 * time.Millisecond

type failoverResult struct {
	verifyResult
	// The longest that any one partition went without an acknowledgement.
	LongestGapMs float64 `json:"longest_gap_ms"`
	// Produce requests whose connection broke under them. The client's retries would hide these.
	BrokenRequests int `json:"broken_requests"`
}

// gapMeter watches a producer through franz-go's hooks.
type gapMeter struct {
	mutex   sync.Mutex
	first   time.Time
	latest  map[int32]time.Time
	longest time.Duration
	broken  int
}

func (m *gapMeter) OnProduceRecordUnbuffered(record *kgo.Record, err error) {
	if err == nil {
		m.acknowledged(record.Partition, time.Now())
	}
}

func (m *gapMeter) acknowledged(partition int32, now time.Time) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.latest == nil {
		m.first, m.latest = now, map[int32]time.Time{}
	}
	since, isKnown := m.latest[partition]
	if !isKnown {
		// Otherwise a partition that failed before its first acknowledgement would show no gap.
		since = m.first
	}
	m.longest, m.latest[partition] = max(m.longest, now.Sub(since)), now
}

func (m *gapMeter) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, exchange kgo.BrokerE2E) {
	if err := exchange.Err(); key == kmsg.Produce.Int16() && err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.broken++
	}
}

func failover(stop context.Context, options *verifyOptions, progress io.Writer) (*failoverResult, error) {
	var meter gapMeter
	options.connection.tuning = append(impatient(failoverPatience), kgo.WithHooks(&meter))
	verified, err := verify(stop, options, progress)
	if err != nil {
		return nil, err
	}
	meter.mutex.Lock()
	defer meter.mutex.Unlock()
	return &failoverResult{*verified, meter.longest.Seconds() * 1000, meter.broken}, nil
}
