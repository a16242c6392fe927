//! How much clients can make a node hold. In a container, whatever is not set by name shrinks to fit its memory.

use super::ConfigError;
use super::values::Values;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// More than any machine has, and little enough for a semaphore to count.
const UNLIMITED: usize = usize::MAX >> 4;

/// In bytes down to `connections`, and counts from there on, unless a field says otherwise.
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
    /// The part of `holdings` that may be copies of records.
    pub copies: usize,
    /// For what clients' TLS connections read ahead.
    pub read_ahead: usize,
    /// For the keys of a pass of compaction, unless the dynamic setting is given.
    pub compaction_keys: usize,
    /// For the image, which every node has the whole of.
    pub metadata: usize,
    pub fetch_sessions: usize,
    /// For the batches that wait to go to one follower.
    pub stream: usize,
    pub spare_buffers: usize,
    /// For what the kernel holds for one client that does not read. `None` leaves that to the kernel.
    pub unsent: Option<usize>,
    /// For the groups that the node coordinates. This and the next include headroom that is reserved, and not used.
    pub groups: usize,
    pub transactions: usize,
    pub connections: usize,
    pub producers_per_partition: usize,
    /// Of all the node's partitions together.
    pub producers: usize,
    pub replicas: usize,
    /// For each segment that was written to lately.
    pub recent_batches: usize,
    /// How many batches may be decompressed beyond 1 MiB at a time.
    pub large_expansions: usize,
    /// How many of clients' slow jobs may run at a time, and as many searches by time, if there are as many network threads.
    pub computations: usize,
    /// Each decodes a request and builds an answer that no other allowance covers.
    pub network_threads: usize,
}

/// The shares add up to nearly the whole limit. The logs' pages get what is not in use.
pub(super) fn read(values: Values, memory_limit: Option<usize>) -> Result<Allowances, ConfigError> {
    let part = |divisor: usize, most: usize| most.min(memory_limit.map_or(most, |limit| limit / divisor));
    let setting = |name: &str, divisor: usize| {
        values.number(name).map(|value| if values.given(name).is_some() { value } else { part(divisor, value) })
    };
    let large_expansions = part(1024 * MIB, 4).max(1);
    let is_broker = values.list("process.roles") != ["controller"];
    Ok(Allowances {
        largest_request: setting("socket.request.max.bytes", 8)?,
        decoded_request: part(32, klamm_wire::REQUEST_BUDGET),
        expanded_batch: part(16 * large_expansions, UNLIMITED),
        requests: match values.given_number::<i64>("queued.max.request.bytes")? {
            None => part(8, 64 * MIB),
            Some(..=0) => UNLIMITED,
            Some(bytes) => usize::try_from(bytes).map_or(UNLIMITED, |bytes| bytes.min(UNLIMITED)),
        },
        holdings: part(8, 1024 * MIB),
        copies: part(32, 256 * MIB),
        read_ahead: part(64, 256 * MIB),
        compaction_keys: part(64, UNLIMITED),
        metadata: setting("klamm.metadata.max.bytes", if is_broker { 16 } else { 4 })?,
        fetch_sessions: part(64, 64 * MIB),
        stream: part(64, 8 * MIB),
        spare_buffers: part(64, 8 * MIB),
        unsent: memory_limit.map(|limit| limit / 2048),
        connections: setting("max.connections", 128 * KIB)?,
        groups: setting("klamm.groups.max.bytes", 16)?,
        transactions: setting("klamm.transactions.max.bytes", 32)?,
        producers_per_partition: setting("klamm.max.producers.per.partition", 8 * KIB)?,
        producers: setting("klamm.max.producers.per.broker", 4 * KIB)?,
        replicas: setting("klamm.max.partitions.per.broker", 64 * KIB)?,
        recent_batches: part(8 * MIB, 1024).max(128),
        large_expansions,
        computations: part(128 * MIB, UNLIMITED).max(1),
        network_threads: values.given_number("num.network.threads")?.unwrap_or(part(64 * MIB, UNLIMITED).max(1)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(limit: Option<usize>, given: &[(&str, &str)]) -> Allowances {
        let properties = given.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        read(Values(&properties), limit).unwrap()
    }

    /// What one of each takes, by the growth benchmark, with the recent batches of a busy log.
    const CONNECTION: usize = 11 * KIB;
    const REPLICA: usize = 10 * KIB;
    const PRODUCER: usize = 256;
    /// Without the program's own pages, which the kernel can drop.
    const IDLE_NODE: usize = 6 * MIB;

    #[test]
    fn all_allowances_of_a_node_with_two_followers_fit_its_container_together() {
        for limit in [128 * MIB, 256 * MIB, 1024 * MIB, 16 * 1024 * MIB] {
            let it = within(Some(limit), &[]);
            let clients = it.connections * CONNECTION + it.requests + it.holdings + it.read_ahead + it.fetch_sessions;
            // A decoder's window, or a batch that is compressed anew, takes as much again.
            let work = 2 * it.expanded_batch * it.large_expansions + it.compaction_keys;
            let logs = it.replicas * (REPLICA + 4 * PRODUCER) + it.producers * PRODUCER;
            let state = it.metadata + it.groups + it.transactions;
            let all = IDLE_NODE + clients + work + logs + state + 2 * it.stream + it.spare_buffers;
            assert!(all <= limit, "{} MiB in {}", all / MIB, limit / MIB);
        }
    }

    #[test]
    fn a_node_that_holds_no_partitions_has_more_room_for_metadata() {
        let room = |roles| within(Some(128 * MIB), &[("process.roles", roles)]).metadata;
        assert_eq!([room("broker,controller"), room("controller")], [8 * MIB, 32 * MIB]);
    }

    #[test]
    fn a_limit_that_is_set_by_name_holds_in_any_container() {
        let (free, small) = (within(None, &[]), within(Some(128 * MIB), &[]));
        assert_eq!((free.largest_request, free.connections), (100 * MIB, i32::MAX as usize));
        assert_eq!((small.largest_request, small.connections), (16 * MIB, 1024));
        let set = within(Some(128 * MIB), &[("socket.request.max.bytes", "104857600"), ("max.connections", "5000")]);
        assert_eq!((set.largest_request, set.connections), (100 * MIB, 5000));
        let set = within(Some(128 * MIB), &[("klamm.max.partitions.per.broker", "5000")]);
        assert_eq!((small.replicas, set.replicas), (2048, 5000));
        let set = within(Some(128 * MIB), &[("num.network.threads", "8")]);
        assert_eq!((small.network_threads, set.network_threads), (2, 8));
    }
}
