package main

import "fmt"

// faults counts what an idempotent acks=all producer must never see happen to its records.
type faults struct {
	Missing    uint64 `json:"missing"`
	Duplicated uint64 `json:"duplicated"`
	Reordered  uint64 `json:"reordered"`
	// Records that this run did not send, or not like this.
	Foreign uint64 `json:"foreign"`
}

func (f faults) err() error {
	if f == (faults{}) {
		return nil
	}
	return fmt.Errorf("records were not delivered once and in order: %+v", f)
}

func (f *faults) add(more faults) {
	f.Missing += more.Missing
	f.Duplicated += more.Duplicated
	f.Reordered += more.Reordered
	f.Foreign += more.Foreign
}

// ledger checks the sequence numbers that a consumer reads. They are sent counting up from zero.
type ledger struct {
	seen     []uint64
	distinct uint64
	latest   map[int32]uint64
	faults   faults
}

func newLedger() *ledger {
	return &ledger{latest: map[int32]uint64{}}
}

// receive notes a record, given how many were sent so far, and says whether it is new.
func (l *ledger) receive(partition int32, sequence, sent uint64) bool {
	if sequence >= sent {
		l.faults.Foreign++
		return false
	}
	word, bit := sequence/64, uint64(1)<<(sequence%64)
	for uint64(len(l.seen)) <= word {
		l.seen = append(l.seen, 0)
	}
	if l.seen[word]&bit != 0 {
		l.faults.Duplicated++
		return false
	}
	l.seen[word] |= bit
	l.distinct++
	if sequence < l.latest[partition] {
		l.faults.Reordered++
	} else {
		l.latest[partition] = sequence
	}
	return true
}

// close returns the faults of a run in which all of the records sent were acknowledged.
func (l *ledger) close(sent uint64) faults {
	l.faults.Missing = sent - l.distinct
	return l.faults
}
