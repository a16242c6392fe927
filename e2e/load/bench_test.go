package main

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// runRounds returns the results of two rounds of one session.
func runRounds(t *testing.T, cluster *kfake.Cluster, flags string) (results [2]benchResult) {
	t.Helper()
	options, err := parseBenchOptions(append(strings.Fields(flags), "-duration=1m", "-brokers", cluster.ListenAddrs()[0]))
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	if err := benchRounds(context.Background(), options, strings.NewReader("\n\n"), &output); err != nil {
		t.Fatal(err)
	}
	if first, _ := output.ReadString('\n'); first != "ready\n" {
		t.Fatalf("the first line is %q", first)
	}
	decoder := json.NewDecoder(&output)
	for index := range results {
		if err := decoder.Decode(&results[index]); err != nil {
			t.Fatal(err)
		}
	}
	return results
}

func TestUnbatchedRecordsEachHaveARequestAndRoundsCountOnlyTheirOwn(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(3))
	defer cluster.Close()
	for index, result := range runRounds(t, cluster, "-connections=7 -keyed -partitions=30 -record-size=100 -records=500") {
		// On a busy machine one producer may find the round over before its first record.
		sent := result.Traffic
		if result.Records != 500 || result.TotalBytes != uint64(index+1)*50000 || sent.Requests < 490 || sent.Connections > 7 {
			t.Errorf("round %d gave %+v", index, result)
		}
	}
}

func TestACodecReallyCompressesTheBatches(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(3))
	defer cluster.Close()
	// One record in a batch is the least that a codec has to work with.
	for _, flags := range []string{"-records=2000", "-records=20 -in-flight=1024"} {
		result := runRounds(t, cluster, flags+" -codec=lz4")[0]
		// franz-go reports batches from another goroutine, so the last ones may be missing from the sums.
		if sent := result.Traffic; sent.Batches == 0 || sent.CompressedBatches != sent.Batches || sent.Bytes < 900*sent.Batches {
			t.Errorf("%s gave %+v", flags, result)
		}
	}
}

func TestALaneWritesToOneLeaderAndAllLanesToEveryPartition(t *testing.T) {
	leaders := make([]int32, 1000)
	for partition := range leaders {
		leaders[partition] = int32(1 + partition%3)
	}
	hash := kgo.StickyKeyPartitioner(nil).ForTopic("")
	for _, keyed := range []bool{false, true} {
		reached := map[int32]bool{}
		for index, routes := range dealRoutes(leaders, 4, keyed) {
			for _, route := range routes {
				reached[route.partition] = true
				if leaders[route.partition] != int32(1+index%3) || keyed != (route.key != nil) {
					t.Fatalf("lane %d has the route %+v", index, route)
				}
				if keyed && hash.Partition(&kgo.Record{Key: route.key}, len(leaders)) != int(route.partition) {
					t.Fatalf("the key of %+v belongs elsewhere", route)
				}
			}
		}
		if len(reached) != len(leaders) {
			t.Errorf("the lanes reach %d partitions", len(reached))
		}
	}
}

func TestAStampNamesItsLaneAndCountsWithinIt(t *testing.T) {
	l, record := &lane{index: maxLanes - 1}, &kgo.Record{Value: make([]byte, stampSize)}
	for want := range uint64(2) {
		if index, sequence := splitSequence(readStamp(l.address(record, 0).Value).sequence); index != l.index || sequence != want {
			t.Errorf("record %d of lane %d reads as %d of %d", want, l.index, sequence, index)
		}
	}
}

func TestRecordsAreDueOnTicksAndNeverSentEarly(t *testing.T) {
	for count, want := range map[uint64]time.Duration{0: 0, 2: 0, 3: tick, 2501: time.Second} {
		if got := dueAt(count, 2500); got != want {
			t.Errorf("record %d is due at %v, want %v", count, got, want)
		}
	}
	start := time.Now()
	pace, err := newPacer(start)
	if err != nil {
		t.Fatal(err)
	}
	defer pace.close()
	if late := pace.await(3 * tick); late < 0 || time.Since(start) < 3*tick {
		t.Errorf("the wait ended %v after the record was due", late)
	}
}

func TestAReaderNoticesGapsAndRepeats(t *testing.T) {
	result, next := &readResult{}, map[int32]int64{}
	for _, offset := range []int64{5, 6, 6, 9} {
		result.count(&kgo.Record{Offset: offset, Value: []byte("ab")}, next)
	}
	if want := (readResult{Records: 3, Bytes: 6, Faults: faults{Missing: 2, Duplicated: 1}}); *result != want {
		t.Errorf("found %+v, want %+v", *result, want)
	}
}

func TestTheFirstWriteCreatesItsTopicAndAReaderFindsIt(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(3))
	defer cluster.Close()
	brokers := []string{"-brokers", cluster.ListenAddrs()[0]}
	if _, err := runMode(context.Background(), "first-write", brokers); err != nil {
		t.Fatal(err)
	}
	options, err := parseReadOptions(brokers)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	if result, err := read(ctx, options, stopper(stop)); err != nil || result.Records != 1 {
		t.Errorf("got %+v and the error %v", result, err)
	}
}
