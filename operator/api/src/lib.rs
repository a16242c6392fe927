//! Klamm's custom resources.
