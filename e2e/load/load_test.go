package main

import (
	"bytes"
	"compress/flate"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func TestQuantilesAreAtMostOnePercentHigh(t *testing.T) {
	for _, unit := range []time.Duration{time.Nanosecond, time.Microsecond, time.Second} {
		var h histogram
		for n := range time.Duration(1000) {
			h.add((n + 1) * unit)
		}
		for share, exact := range map[float64]time.Duration{0.1: 100 * unit, 0.5: 500 * unit, 0.99: 990 * unit, 1: 1000 * unit} {
			if got := h.quantile(share); got < exact || got > exact+exact/100 {
				t.Errorf("quantile %v is %v, and should be about %v", share, got, exact)
			}
		}
	}
}

func TestLedgerCountsEachKindOfFault(t *testing.T) {
	const sent = 6
	l := newLedger()
	for _, sequence := range []uint64{0, 3, 3, 2, sent} {
		l.receive(0, sequence, sent)
	}
	// Partitions have no order among themselves.
	l.receive(1, 1, sent)
	if got, want := l.close(sent), (faults{Missing: 2, Duplicated: 1, Reordered: 1, Foreign: 1}); got != want {
		t.Errorf("found %+v, want %+v", got, want)
	}
}

func TestValuesDoNotCompress(t *testing.T) {
	const count, size = 64, 1024
	var compressed bytes.Buffer
	writer, _ := flate.NewWriter(&compressed, flate.BestCompression)
	pool := newRecordPool(0, count, size, 0)
	for range count {
		writer.Write((<-pool).Value)
	}
	writer.Close()
	if compressed.Len() < count*size {
		t.Errorf("%d bytes shrank to %d", count*size, compressed.Len())
	}
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	for _, bad := range []string{"-codec=brotli", "-record-size=8", "-batch-size=1024", "-rate=-1", "-duration=0", "-tls-key=k", "-keyed", "-connections=-1"} {
		name, _, _ := strings.Cut(bad, "=")
		if _, err := parseBenchOptions([]string{"-brokers=127.0.0.1:1", bad}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gave the error %v", bad, err)
		}
	}
}

func TestBenchAccountsForEveryRecord(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(3))
	defer cluster.Close()
	// The runs share a topic, so each also has to skip the records of the one before.
	for _, c := range []struct {
		flags           string
		measured, total uint64
	}{
		{"-records=5000 -duration=1m -in-flight=65536 -codec=lz4", 5000, 5000},
		{"-rate=1024 -warmup=125ms -duration=250ms", 256, 384},
	} {
		options, err := parseBenchOptions(append(strings.Fields(c.flags), "-brokers", cluster.ListenAddrs()[0]))
		if err != nil {
			t.Fatal(err)
		}
		result, err := bench(context.Background(), options)
		if err != nil {
			t.Fatal(err)
		}
		if result.Records != c.measured || result.TotalBytes != c.total*1024 || result.Faults.err() != nil {
			t.Errorf("%s gave %+v", c.flags, result)
		}
	}
}
