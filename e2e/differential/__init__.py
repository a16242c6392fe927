"""Sends the same generated requests to Klamm and to Apache Kafka, and compares the answers."""
