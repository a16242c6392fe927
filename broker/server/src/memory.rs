//! How much memory each of a node's queues and caches may take. In a small container they shrink to fit.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowances {
    /// For requests that are not answered yet, unless `queued.max.request.bytes` says otherwise.
    pub requests: usize,
    pub fetch_sessions: usize,
    /// For the batches that wait to go to one follower.
    pub stream: usize,
    pub spare_buffers: usize,
}

impl Allowances {
    /// Most of a limit stays free, since the logs' pages and the sockets' buffers count against it too.
    pub fn within(limit: Option<usize>) -> Allowances {
        let part = |divisor: usize, most_mib: usize| (limit.unwrap_or(usize::MAX) / divisor).min(most_mib << 20);
        Allowances {
            requests: part(8, 64),
            fetch_sessions: part(16, 64),
            stream: part(32, 8),
            spare_buffers: part(32, 8),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_with_two_followers_claims_less_than_a_third_of_its_container() {
        for limit in [32 << 20, 128 << 20, 1 << 30] {
            let Allowances { requests, fetch_sessions, stream, spare_buffers } = Allowances::within(Some(limit));
            assert!(requests + fetch_sessions + 2 * stream + spare_buffers < limit / 3);
        }
        assert_eq!(Allowances::within(Some(1 << 30)), Allowances::within(None));
    }
}
