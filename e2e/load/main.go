// Command load puts a Kafka cluster under load through franz-go, a client that knows nothing of Klamm.
// Every run is bounded, prints its result as JSON, and fails if the cluster lost a record.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const usage = `usage: load MODE [flags]

  bench   produce and consume at once; report throughput and latency

load MODE -help lists the flags of a mode.`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 || args[0] != "bench" {
		return errors.New(usage)
	}
	options, err := parseBenchOptions(args[1:])
	if err != nil {
		return err
	}
	result, err := bench(ctx, options)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return errors.Join(encoder.Encode(result), result.Faults.err())
}
