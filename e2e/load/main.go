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

  bench     produce and consume at once; report throughput and latency
  read      consume a topic from its start, as slowly as asked
  verify    produce until stopped, then find every acknowledged record at its offset
  failover  verify, with short timeouts; report the longest gap in acknowledgements
  history   produce, consume and commit until stopped; write all of it down for klamm-checker

  first-write  wait for a starting cluster; report when it first acknowledged a record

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

// result is what a mode prints. Its error says what the cluster did wrong.
type result interface{ err() error }

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New(usage)
	}
	result, err := runMode(ctx, args[0], args[1:])
	if err != nil || result == nil {
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return errors.Join(encoder.Encode(result), result.err())
}

func runMode(ctx context.Context, mode string, args []string) (result, error) {
	switch mode {
	case "bench":
		options, err := parseBenchOptions(args)
		if err != nil {
			return nil, err
		}
		if options.rounds {
			return nil, benchRounds(ctx, options, os.Stdin, os.Stdout)
		}
		return bench(ctx, options)
	case "read":
		options, err := parseReadOptions(args)
		if err != nil {
			return nil, err
		}
		return read(ctx, options, os.Stderr)
	case "first-write":
		options, err := parseFirstWriteOptions(args)
		if err != nil {
			return nil, err
		}
		return firstWrite(ctx, options)
	case "verify":
		options, err := parseVerifyOptions(args)
		if err != nil {
			return nil, err
		}
		return verify(ctx, options, os.Stderr)
	case "failover":
		options, err := parseVerifyOptions(args)
		if err != nil {
			return nil, err
		}
		return failover(ctx, options, os.Stderr)
	case "history":
		options, err := parseHistoryOptions(args)
		if err != nil {
			return nil, err
		}
		return recordHistory(ctx, options)
	}
	return nil, errors.New(usage)
}

func parseFlags(flags *flag.FlagSet, args []string) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return nil
}
