package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// connection says how to reach a cluster.
type connection struct {
	brokers                string
	tlsCA, tlsCert, tlsKey string
	// A mode's own options, which go to each of its clients and take precedence.
	tuning []kgo.Opt
}

func (c *connection) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&c.brokers, "brokers", "", "bootstrap addresses, separated by commas (required)")
	flags.StringVar(&c.tlsCA, "tls-ca", "", "connect over TLS, trusting the certificates in this PEM file")
	flags.StringVar(&c.tlsCert, "tls-cert", "", "PEM file with a client certificate")
	flags.StringVar(&c.tlsKey, "tls-key", "", "PEM file with the client certificate's key")
}

func (c *connection) validate() error {
	switch {
	case c.brokers == "":
		return errors.New("-brokers is required")
	case (c.tlsCert == "") != (c.tlsKey == ""):
		return errors.New("-tls-cert and -tls-key go together")
	case c.tlsCert != "" && c.tlsCA == "":
		return errors.New("-tls-cert needs -tls-ca")
	}
	return nil
}

func (c *connection) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	options = append(options, c.tuning...)
	options = append(options, kgo.SeedBrokers(strings.Split(c.brokers, ",")...), kgo.DisableClientMetrics())
	if c.tlsCA != "" {
		config, err := c.tlsConfig()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	return kgo.NewClient(options...)
}

func (c *connection) tlsConfig() (*tls.Config, error) {
	pem, err := os.ReadFile(c.tlsCA)
	if err != nil {
		return nil, fmt.Errorf("-tls-ca: %w", err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("-tls-ca: %s holds no certificate", c.tlsCA)
	}
	if c.tlsCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.tlsCert, c.tlsKey)
		if err != nil {
			return nil, fmt.Errorf("-tls-cert and -tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// impatient makes a client give up on a broker after `patience` and look for another at once. With
// franz-go's defaults it would wait 20 s for a silent one, however soon the cluster had replaced it.
func impatient(patience time.Duration) []kgo.Opt {
	const pause = 50 * time.Millisecond
	return []kgo.Opt{
		kgo.DialTimeout(patience),
		kgo.ProduceRequestTimeout(patience),
		kgo.RequestTimeoutOverhead(patience),
		kgo.FetchMaxWait(patience),
		kgo.MetadataMinAge(pause),
		kgo.RetryBackoffFn(func(int) time.Duration { return pause }),
	}
}
