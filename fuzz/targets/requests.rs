#![no_main]

use klamm_fuzz::{plant, requests};

libfuzzer_sys::fuzz_target!(init: plant(requests::seeds), |input: &[u8]| requests::check(input));
