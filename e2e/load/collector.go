package main

import (
	"runtime"
	"runtime/debug"
)

// collectSeldom lasts until its result is called. With a heap of a few megabytes, Go would collect
// after every few fetches, on the cores that the brokers need.
func collectSeldom() (restore func()) {
	// Nothing touches it, so it takes no memory.
	ballast := make([]byte, 64<<20)
	return func() { runtime.KeepAlive(ballast) }
}

// collectOnlyIfLarge lasts until its result is called. A collection takes a few milliseconds on
// every core, which would be all that the highest percentiles of a quick broker show.
func collectOnlyIfLarge() (restore func()) {
	limit, percent := debug.SetMemoryLimit(1<<30), debug.SetGCPercent(-1)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
