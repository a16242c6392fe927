package main

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// stopper ends a run at its first acknowledgement.
type stopper context.CancelFunc

func (stop stopper) Write(line []byte) (int, error) {
	stop()
	return len(line), nil
}

func TestVerifyReadsBackWhatWasAcknowledgedBeforeItWasStopped(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(3))
	defer cluster.Close()
	options, err := parseVerifyOptions([]string{"-rate=5000", "-brokers", strings.Join(cluster.ListenAddrs(), ",")})
	if err != nil {
		t.Fatal(err)
	}
	// The second run has to skip the records of the first.
	for range 2 {
		ctx, stop := context.WithCancel(context.Background())
		result, err := verify(ctx, options, stopper(stop))
		if err != nil || result.Acknowledged == 0 || result.err() != nil {
			t.Fatalf("got %+v and the error %v", result, err)
		}
	}
}

func TestVerifyFindsARecordThatIsNotAtItsOffset(t *testing.T) {
	history, ledger := newHistory(), newLedger()
	for offset := range int64(3) {
		history.acknowledge(position{0, offset}, uint64(offset))
	}
	// Record 1 was lost, and record 2 took its place.
	for offset, sequence := range []uint64{0, 2} {
		record := &kgo.Record{Offset: int64(offset), Value: make([]byte, stampSize)}
		stamp{sequence: sequence}.writeTo(record.Value)
		history.check(record, ledger)
	}
	if got, want := ledger.close(history.acknowledged), (faults{Missing: 2, Foreign: 1}); got != want {
		t.Errorf("found %+v, want %+v", got, want)
	}
}
