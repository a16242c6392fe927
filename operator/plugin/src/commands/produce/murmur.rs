//! The partition of a key, as Java's producer chooses it: by MurmurHash2 with Kafka's seed.

const SEED: u32 = 0x9747_b28c;
const MULTIPLIER: u32 = 0x5bd1_e995;

pub fn partition_of(key: &[u8], partitions: usize) -> usize {
    (hash(key) & 0x7fff_ffff) as usize % partitions
}

fn hash(bytes: &[u8]) -> u32 {
    let (words, tail) = bytes.as_chunks();
    let mut hash = SEED ^ bytes.len() as u32;
    for word in words {
        let word = u32::from_le_bytes(*word).wrapping_mul(MULTIPLIER);
        hash = hash.wrapping_mul(MULTIPLIER) ^ (word ^ (word >> 24)).wrapping_mul(MULTIPLIER);
    }
    if !tail.is_empty() {
        let word = tail.iter().rev().fold(0, |word, byte| (word << 8) | u32::from(*byte));
        hash = (hash ^ word).wrapping_mul(MULTIPLIER);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(MULTIPLIER);
    hash ^ (hash >> 15)
}

#[cfg(test)]
mod tests {
    #[test]
    fn hashes_are_those_of_apache_kafka() {
        for (key, hash) in [("21", -973_932_308), ("abc", 479_470_107), ("foobar", -790_332_482)] {
            assert_eq!(super::hash(key.as_bytes()) as i32, hash, "{key}");
        }
    }
}
