// Command matrix runs the scenario that test_matrix.py describes. Arguments: client, servers, name, protocol.
package main

import (
	"log"
	"os"
	"strings"
)

const records = 20

var (
	codecs       = []string{"none", "gzip", "snappy", "lz4", "zstd"}
	transactions = []string{"first", "aborted", "last"}
	retention    = "3600000"
)

func main() {
	log.SetFlags(log.Lshortfile)
	client, servers, name, protocol := os.Args[1], strings.Split(os.Args[2], ","), os.Args[3], os.Args[4]
	switch client {
	case "franz-go":
		franzScenario{servers, name, protocol}.run()
	case "sarama":
		saramaScenario{servers, name}.run()
	default:
		log.Fatalf("there is no client %q", client)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
