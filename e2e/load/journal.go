package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// event is one line of a history. broker/checker/src/event.rs defines the kinds and their fields.
type event map[string]any

// journal puts the events of all clients in one order. It is not buffered, so a test can follow it.
type journal struct {
	mutex   sync.Mutex
	encoder *json.Encoder
	topic   string
	failure error
}

func newJournal(file io.Writer, topic string) *journal {
	return &journal{encoder: json.NewEncoder(file), topic: topic}
}

func (j *journal) write(line event) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.failure == nil {
		j.failure = j.encoder.Encode(line)
	}
}

func (j *journal) note(kind string, partition int32, fields event) {
	fields["event"], fields["partition"] = kind, fmt.Sprintf("%s-%d", j.topic, partition)
	j.write(fields)
}

// A value is a number, padded so that a disk fills, and marked so that a test can find it in a segment.
const valueFormat = "<%0100d>"

// placed is a record as the checker takes it: its offset, and its value.
type placed [2]int64

// place gives 0, which is never sent, for a value that does not parse.
func place(record *kgo.Record) placed {
	var value int64
	if size := len(record.Value); size > 2 {
		value, _ = strconv.ParseInt(string(record.Value[1:size-1]), 10, 64)
	}
	return placed{record.Offset, value}
}
