package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// benchSession is the producers and the one consumer of a topic. They stay connected from round to round.
type benchSession struct {
	*benchOptions
	lanes            []*lane
	consumer         *kgo.Client
	traffic          trafficMeter
	restoreCollector func()
}

func bench(ctx context.Context, options *benchOptions) (*benchResult, error) {
	session, err := openSession(ctx, options)
	if err != nil {
		return nil, err
	}
	defer session.close()
	return session.runRound(ctx, options.duration, options.records)
}

// benchRounds lets another program decide when a round runs, and count what the brokers spend on just
// that round. Each line that it reads starts one, and each that it writes after "ready" is a result.
func benchRounds(ctx context.Context, options *benchOptions, input io.Reader, output io.Writer) error {
	session, err := openSession(ctx, options)
	if err != nil {
		return err
	}
	defer session.close()
	fmt.Fprintln(output, "ready")
	for lines := bufio.NewScanner(input); lines.Scan(); {
		result, err := session.runRound(ctx, options.duration, options.records)
		if err != nil {
			return err
		}
		if err := errors.Join(json.NewEncoder(output).Encode(result), result.err()); err != nil {
			return err
		}
	}
	return nil
}

// openSession returns once the warm-up's last record is consumed.
func openSession(ctx context.Context, options *benchOptions) (*benchSession, error) {
	holdCollector := collectSeldom
	if options.rate > 0 {
		holdCollector = collectOnlyIfLarge
	}
	session := &benchSession{benchOptions: options, restoreCollector: holdCollector()}
	err := session.connect(ctx)
	if err == nil && options.warmup > 0 {
		var result *benchResult
		if result, err = session.runRound(ctx, options.warmup, 0); err == nil {
			err = result.err()
		}
	}
	if err != nil {
		session.close()
		return nil, err
	}
	runtime.GC()
	return session, nil
}

func (s *benchSession) connect(ctx context.Context) error {
	ctx, end := context.WithTimeout(ctx, s.timeout)
	defer end()
	admin, err := s.connection.newClient(kgo.MetadataMinAge(100 * time.Millisecond))
	if err != nil {
		return err
	}
	defer admin.Close()
	offsets, err := s.topic.prepare(ctx, admin)
	if err != nil {
		return err
	}
	routes := [][]route{nil}
	if s.connections > 0 {
		leaders, err := s.topic.leaders(ctx, admin)
		if err != nil {
			return err
		}
		routes = dealRoutes(leaders, s.connections, s.keyed)
	}
	for index, own := range routes {
		client, err := s.connection.newClient(append(s.producerOptions(), kgo.WithHooks(s.traffic.hook(index)))...)
		if err != nil {
			return err
		}
		pool := newRecordPool(index, s.recordsInFlight(), s.recordSize, s.zeros())
		s.lanes = append(s.lanes, &lane{index: index, client: client, routes: own, pool: pool, ledger: newLedger()})
	}
	from := map[string]map[int32]kgo.Offset{s.topic.name: offsets}
	s.consumer, err = s.connection.newClient(append(steadyOptions(), kgo.ConsumePartitions(from))...)
	return err
}

func (s *benchSession) close() {
	defer s.restoreCollector()
	for _, lane := range s.lanes {
		lane.client.Close()
	}
	if s.consumer != nil {
		s.consumer.Close()
	}
}
