//! How much clients can make a node hold. In a container, whatever is not set by name shrinks to fit its memory.

use super::ConfigError;
use super::values::Values;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// More than any machine has, and little enough for a semaphore to count.
const UNLIMITED: usize = usize::MAX >> 4;

/// In bytes, but for the last four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowances {
    pub largest_request: usize,
    /// For one request's arrays and strings.
    pub decoded_request: usize,
    /// For one batch, decompressed.
    pub expanded_batch: usize,
    /// For all requests that are arriving, or are writes and not answered yet. It may be less than `largest_request`.
    pub requests: usize,
    /// For all else that connections hold while they wait, such as answers that their clients have not read.
    pub holdings: usize,
    pub fetch_sessions: usize,
    /// For the batches that wait to go to one follower.
    pub stream: usize,
    pub spare_buffers: usize,
    pub connections: usize,
    /// This and the next are for the whole cluster.
    pub groups: usize,
    pub transactional_ids: usize,
    pub producers_per_partition: usize,
}

/// Much of a limit stays free, since the logs' pages and the sockets' buffers count against it too.
pub(super) fn read(values: Values, memory_limit: Option<usize>) -> Result<Allowances, ConfigError> {
    let part = |divisor: usize, most: usize| most.min(memory_limit.map_or(most, |limit| limit / divisor));
    let setting = |name: &str, divisor: usize| {
        values.number(name).map(|value| if values.given(name).is_some() { value } else { part(divisor, value) })
    };
    Ok(Allowances {
        largest_request: setting("socket.request.max.bytes", 8)?,
        decoded_request: part(32, klamm_wire::REQUEST_BUDGET),
        expanded_batch: part(8, UNLIMITED),
        requests: match values.given_number::<i64>("queued.max.request.bytes")? {
            None => part(8, 64 * MIB),
            Some(..=0) => UNLIMITED,
            Some(bytes) => usize::try_from(bytes).map_or(UNLIMITED, |bytes| bytes.min(UNLIMITED)),
        },
        holdings: part(4, 1024 * MIB),
        fetch_sessions: part(16, 64 * MIB),
        stream: part(32, 8 * MIB),
        spare_buffers: part(32, 8 * MIB),
        connections: setting("max.connections", 128 * KIB)?,
        groups: setting("klamm.max.groups", 4 * KIB)?,
        transactional_ids: setting("klamm.max.transactional.ids", KIB)?,
        producers_per_partition: setting("klamm.max.producers.per.partition", 8 * KIB)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(limit: Option<usize>, given: &[(&str, &str)]) -> Allowances {
        let properties = given.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        read(Values(&properties), limit).unwrap()
    }

    #[test]
    fn the_queues_of_a_node_with_two_followers_leave_much_of_its_container_free() {
        for limit in [32 * MIB, 128 * MIB, 1024 * MIB] {
            let it = within(Some(limit), &[]);
            assert!(it.requests + it.holdings + it.fetch_sessions + 2 * it.stream + it.spare_buffers < limit / 5 * 3);
        }
    }

    #[test]
    fn a_limit_that_is_set_by_name_holds_in_any_container() {
        let (free, small) = (within(None, &[]), within(Some(128 * MIB), &[]));
        assert_eq!((free.largest_request, free.connections), (100 * MIB, i32::MAX as usize));
        assert_eq!((small.largest_request, small.connections), (16 * MIB, 1024));
        let set = within(Some(128 * MIB), &[("socket.request.max.bytes", "104857600"), ("max.connections", "5000")]);
        assert_eq!((set.largest_request, set.connections), (100 * MIB, 5000));
    }
}
