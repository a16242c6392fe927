package main

import (
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// ticker is a timerfd. An idle Go program sleeps in whole milliseconds, so its own timers would
// add up to one to every latency.
type ticker struct{ file *os.File }

// newTicker ticks at whole multiples of `tick` after `start`.
func newTicker(start time.Time) (ticker, error) {
	const monotonic = 1
	fd, _, errno := syscall.Syscall(syscall.SYS_TIMERFD_CREATE, monotonic, syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if errno != 0 {
		return ticker{}, fmt.Errorf("timerfd_create: %w", errno)
	}
	file := os.NewFile(fd, "timerfd")
	first := tick - time.Since(start)%tick
	setting := [2]syscall.Timespec{syscall.NsecToTimespec(int64(tick)), syscall.NsecToTimespec(int64(first))}
	if _, _, errno := syscall.Syscall6(syscall.SYS_TIMERFD_SETTIME, fd, 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0); errno != 0 {
		file.Close()
		return ticker{}, fmt.Errorf("timerfd_settime: %w", errno)
	}
	return ticker{file}, nil
}

func (t ticker) next() {
	var expirations [8]byte
	// The caller reads the clock again, so a failed read only makes it spin.
	_, _ = t.file.Read(expirations[:])
}

func (t ticker) close() { t.file.Close() }
