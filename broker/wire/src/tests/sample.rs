//! Seeded values for every field that a version has. `structs!` implements [`Sample`] for the messages.

use crate::field::{Bytes, Uuid};
use crate::{ErrorCode, Records};

pub(crate) trait Sample {
    fn sample(sampler: &mut Sampler) -> Self;
}

pub(crate) struct Sampler {
    pub version: i16,
    state: u64,
    /// Nothing is null or empty, so every field at every depth is on the wire.
    is_full: bool,
}

impl Sampler {
    pub fn full(version: i16, seed: u64) -> Sampler {
        Sampler { version, state: seed, is_full: true }
    }

    /// Also makes nulls, empty values, and lengths that take two bytes in compact form.
    pub fn mixed(version: i16, seed: u64) -> Sampler {
        Sampler { version, state: seed, is_full: false }
    }

    pub fn sample<T: Sample>(&mut self) -> T {
        T::sample(self)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.next() as usize % bound
    }

    /// SplitMix64.
    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn is_null(&mut self) -> bool {
        !self.is_full && self.below(3) == 0
    }

    fn letters(&mut self, alphabet: &[char]) -> String {
        let len = if self.is_full { 4 } else { [0, 1, 5, 126, 127, 200][self.below(6)] };
        (0..len).map(|_| alphabet[self.below(alphabet.len())]).collect()
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Sample for $ty {
            fn sample(sampler: &mut Sampler) -> Self {
                sampler.next() as $ty
            }
        }
    )*};
}

integers!(u8 i8 i16 u16 i32 i64);

impl Sample for f64 {
    fn sample(sampler: &mut Sampler) -> Self {
        f64::from(sampler.sample::<i32>()) / 4.0
    }
}

impl Sample for bool {
    fn sample(sampler: &mut Sampler) -> Self {
        sampler.below(2) == 1
    }
}

impl Sample for ErrorCode {
    fn sample(sampler: &mut Sampler) -> Self {
        ErrorCode(sampler.sample())
    }
}

impl Sample for Uuid {
    fn sample(sampler: &mut Sampler) -> Self {
        Uuid(u128::from(sampler.next()) << 64 | u128::from(sampler.next()))
    }
}

impl Sample for String {
    fn sample(sampler: &mut Sampler) -> Self {
        let alphabets: [&[char]; 2] = [&['a', 'b', 'c', 'd', 'e', 'f'], &['a', 'z', 'ß', '語', '🦀']];
        let alphabet = alphabets[sampler.below(2)];
        sampler.letters(alphabet)
    }
}

impl Sample for Bytes {
    fn sample(sampler: &mut Sampler) -> Self {
        sampler.letters(&['\0', 'x', 'y', 'z', '\u{7f}']).into()
    }
}

impl Sample for Records {
    fn sample(sampler: &mut Sampler) -> Self {
        sampler.sample::<Option<Bytes>>().map_or(Records::Null, Records::Bytes)
    }
}

impl<T: Sample> Sample for Option<T> {
    fn sample(sampler: &mut Sampler) -> Self {
        (!sampler.is_null()).then(|| sampler.sample())
    }
}

impl<T: Sample> Sample for Vec<T> {
    fn sample(sampler: &mut Sampler) -> Self {
        let len = if sampler.is_full { 2 } else { sampler.below(4) };
        (0..len).map(|_| sampler.sample()).collect()
    }
}
