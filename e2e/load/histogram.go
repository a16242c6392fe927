package main

import (
	"math"
	"math/bits"
	"time"
)

// Each doubling is split into 2^precision buckets, so a percentile is less than 1% too high.
const precision = 7

// histogram counts durations in constant space.
type histogram struct {
	buckets [64 << precision]uint64
	count   uint64
	longest time.Duration
}

// percentiles are in milliseconds.
type percentiles struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

func (h *histogram) add(duration time.Duration) {
	nanoseconds := uint64(max(duration, 0))
	shift := max(bits.Len64(nanoseconds)-precision-1, 0)
	h.buckets[shift<<precision+int(nanoseconds>>shift)]++
	h.count++
	h.longest = max(h.longest, duration)
}

// quantile returns a duration that the given share of all those added did not exceed.
func (h *histogram) quantile(share float64) time.Duration {
	rank := uint64(math.Ceil(share * float64(h.count)))
	var seen uint64
	for index, count := range h.buckets {
		if seen += count; seen >= rank {
			shift := max(index>>precision-1, 0)
			top := time.Duration(index-shift<<precision+1)<<shift - 1
			return min(top, h.longest)
		}
	}
	return h.longest
}

func (h *histogram) percentiles() percentiles {
	at := func(share float64) float64 { return float64(h.quantile(share).Microseconds()) / 1000 }
	return percentiles{P50: at(0.5), P90: at(0.9), P99: at(0.99), P999: at(0.999), Max: at(1)}
}
