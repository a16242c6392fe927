//! Raft over opaque bytes, and its storage.
