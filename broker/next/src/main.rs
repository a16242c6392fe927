//! The broker, with one more format level than the real one. It is never shipped.
//!
//! Once that level is finalized it marks its metadata with it, which the real broker refuses to read. The records
//! themselves are the same, so this tests the handling of levels and not any conversion of data.

use std::process::ExitCode;

use klamm_metadata::FormatLevels;

fn main() -> ExitCode {
    let real = FormatLevels::default();
    klamm_broker::cli::main(FormatLevels { max: real.max + 1, ..real })
}
