package main

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const stampSize = 16

// stamp opens the value of every record. Random bytes fill the rest.
type stamp struct {
	sequence uint64
	// When the record was due to be sent, counted from the start of the run.
	due time.Duration
}

func (s stamp) writeTo(value []byte) {
	binary.BigEndian.PutUint64(value, s.sequence)
	binary.BigEndian.PutUint64(value[8:], uint64(s.due))
}

func readStamp(value []byte) stamp {
	return stamp{binary.BigEndian.Uint64(value), time.Duration(binary.BigEndian.Uint64(value[8:]))}
}

// newRecordPool makes records to be used over and over, so that the client spends little of the
// processor time that it shares with the brokers. The pool's size bounds what is in flight. No batch
// can hold one record twice, so no codec finds anything to compress but the `zeros` that end each value.
func newRecordPool(seed, count, size, zeros int) chan *kgo.Record {
	values := make([]byte, count*size)
	rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(values)
	pool := make(chan *kgo.Record, count)
	for start := 0; start < len(values); start += size {
		clear(values[start+size-zeros : start+size])
		pool <- &kgo.Record{Value: values[start : start+size : start+size]}
	}
	return pool
}
