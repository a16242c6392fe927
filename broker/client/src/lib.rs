//! A small Kafka admin client.
