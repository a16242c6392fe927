"""Local Klamm and Apache Kafka clusters, and the clients that the suites point at them."""
