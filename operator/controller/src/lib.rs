//! The Klamm operator.
