package main

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

// A generous bound on a batch's header plus one record's framing.
const batchOverhead = 128

type benchOptions struct {
	connection                           connection
	topic                                topic
	recordSize, batchSize, inFlightBytes int
	connections                          int
	keyed, rounds                        bool
	codec                                string
	rate                                 float64
	records                              uint64
	warmup, duration, linger, timeout    time.Duration
}

func parseBenchOptions(args []string) (*benchOptions, error) {
	var o benchOptions
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	o.connection.addFlags(flags)
	o.topic.addFlags(flags)
	flags.IntVar(&o.recordSize, "record-size", 1024, "bytes in a record's value")
	flags.IntVar(&o.batchSize, "batch-size", 64<<10, "most bytes in a batch")
	flags.IntVar(&o.inFlightBytes, "in-flight", 4<<20, "most bytes of values that await their acknowledgement")
	flags.IntVar(&o.connections, "connections", 0, "send unbatched, from this many producers with one connection and one record in flight each")
	flags.BoolVar(&o.keyed, "keyed", false, "with -connections: give each record a key, whose hash chooses its partition")
	flags.BoolVar(&o.rounds, "rounds", false, "print \"ready\" after the warm-up, then measure once for each line on standard input")
	flags.StringVar(&o.codec, "codec", "none", "none, gzip, snappy, lz4 or zstd; with any but none, a sixteenth of each value is zeros")
	flags.Float64Var(&o.rate, "rate", 0, "records per second; 0 sends as fast as they are acknowledged")
	flags.DurationVar(&o.warmup, "warmup", 0, "send for this long before measuring")
	flags.DurationVar(&o.duration, "duration", 10*time.Second, "measure for this long")
	flags.Uint64Var(&o.records, "records", 0, "end sooner, once this many records are measured; 0 sets no limit")
	flags.DurationVar(&o.linger, "linger", 0, "how long a batch may wait to fill")
	flags.DurationVar(&o.timeout, "timeout", time.Minute, "how long to wait for the topic, and for the last records")
	if err := parseFlags(flags, args); err != nil {
		return nil, err
	}
	return &o, errors.Join(o.connection.validate(), o.validate())
}

func (o *benchOptions) validate() error {
	_, isKnownCodec := codecs[o.codec]
	switch {
	case !isKnownCodec:
		return fmt.Errorf("-codec: unknown codec %q", o.codec)
	case o.recordSize < stampSize:
		return fmt.Errorf("-record-size must be at least %d", stampSize)
	case o.batchSize < o.recordSize+batchOverhead:
		return fmt.Errorf("-batch-size must exceed -record-size by at least %d", batchOverhead)
	case o.inFlightBytes < o.recordSize:
		return errors.New("-in-flight must be at least -record-size")
	case o.connections < 0 || o.connections > maxLanes:
		return fmt.Errorf("-connections must be between 0 and %d", maxLanes)
	case o.connections > 0 && o.rate > 0:
		return errors.New("-connections and -rate exclude each other")
	case o.keyed && o.connections == 0:
		return errors.New("-keyed needs -connections")
	case !(o.rate >= 0) || o.warmup < 0:
		return errors.New("-rate and -warmup must not be negative")
	case o.duration <= 0 || o.timeout <= 0:
		return errors.New("-duration and -timeout must be positive")
	}
	return nil
}

// recordsInFlight is for each producer.
func (o *benchOptions) recordsInFlight() int {
	if o.connections > 0 {
		return 1
	}
	return o.inFlightBytes / o.recordSize
}

// franz-go sends a batch uncompressed unless the codec shrinks it, so a codec needs something to find.
func (o *benchOptions) zeros() int {
	if o.codec == "none" {
		return 0
	}
	return o.recordSize / 16
}

// Idempotence is franz-go's default.
func (o *benchOptions) producerOptions() []kgo.Opt {
	// Not adaptive, so that every broker under test gets the same even spread.
	partitioner := kgo.UniformBytesPartitioner(o.batchSize, false, false, nil)
	if o.connections > 0 {
		partitioner = kgo.ManualPartitioner()
	}
	return append(steadyOptions(),
		kgo.DefaultProduceTopic(o.topic.name),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerBatchMaxBytes(int32(o.batchSize)),
		kgo.ProducerBatchCompression(codecs[o.codec]),
		kgo.ProducerLinger(o.linger),
		kgo.RecordPartitioner(partitioner),
		// The pool is the limit. Twice that, because a record returns to it before the client counts it out.
		kgo.MaxBufferedRecords(2*o.recordsInFlight()),
	)
}

// steadyOptions keep a client's housekeeping out of the rounds.
func steadyOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.MetadataMaxAge(time.Hour),
		kgo.ConnIdleTimeout(9 * time.Minute),
		// The default of 5 s would hide how fast a cluster moves its leaders.
		kgo.MetadataMinAge(100 * time.Millisecond),
	}
}
