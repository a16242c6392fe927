//go:build !linux

package main

import "time"

type ticker struct{ start time.Time }

func newTicker(start time.Time) (ticker, error) { return ticker{start}, nil }

func (t ticker) next() { time.Sleep(tick - time.Since(t.start)%tick) }

func (t ticker) close() {}
