package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func TestAGapIsOnePartitionsSilenceWhileOthersGoOn(t *testing.T) {
	var meter gapMeter
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	for second := range 10 {
		meter.acknowledged(0, at(second))
		if second == 4 {
			meter.acknowledged(1, at(second))
		}
	}
	if meter.longest != 4*time.Second {
		t.Errorf("the wait for a first acknowledgement counted as %v", meter.longest)
	}
	meter.acknowledged(1, at(9))
	if meter.longest != 5*time.Second {
		t.Errorf("the longest gap is %v", meter.longest)
	}
}

func TestAHistoryEndsWithEveryAcknowledgedRecordAndNeedsAnEmptyTopic(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(3))
	defer cluster.Close()
	path := filepath.Join(t.TempDir(), "history")
	options, err := parseHistoryOptions([]string{"-duration=300ms", "-file", path, "-brokers", strings.Join(cluster.ListenAddrs(), ",")})
	if err != nil {
		t.Fatal(err)
	}
	result, err := recordHistory(context.Background(), options)
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var acknowledged, final int64
	for line := range strings.Lines(string(content)) {
		var parsed struct {
			Event   string
			Records []placed
		}
		if err := json.Unmarshal([]byte(line), &parsed); err != nil {
			t.Fatal(err)
		}
		switch parsed.Event {
		case "ack":
			acknowledged++
		case "final":
			final += int64(len(parsed.Records))
		}
	}
	if result.Sent == 0 || acknowledged != result.Sent || final != result.Sent {
		t.Errorf("%d records were sent, %d acknowledged and %d read in the end", result.Sent, acknowledged, final)
	}
	if _, err := recordHistory(context.Background(), options); err == nil || !strings.Contains(err.Error(), "empty topic") {
		t.Errorf("a second run on the same topic gave %v", err)
	}
}
