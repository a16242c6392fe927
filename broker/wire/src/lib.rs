//! Kafka's messages and framing.
