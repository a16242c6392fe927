use std::process::ExitCode;

use klamm_metadata::FormatLevels;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    klamm_broker::cli::main(FormatLevels::default())
}
