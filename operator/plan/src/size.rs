//! How large a resource's parts may be, so that none fails in Kubernetes or in a request that it shares with others.

use crate::build::Object;
use crate::{ObjectKind, Problem, Reason};

/// Of a label's value.
pub(crate) const MAX_LABEL: usize = 63;
pub(crate) const MAX_TOPIC_NAME: usize = 249;
/// Of all of a topic's settings. No string in Kafka's protocol has more.
pub(crate) const MAX_TOPIC_CONFIG_BYTES: usize = i16::MAX as usize;
pub(crate) const MAX_ACL_NAME_BYTES: usize = 4096;
/// Of one user, with each operation counted.
pub(crate) const MAX_ACLS: usize = 10_000;
/// A message may quote a spec, and a status that is too large could never be stored to say so.
const MAX_MESSAGE_BYTES: usize = 8192;
/// Kubernetes' own, for the values of a ConfigMap or a Secret.
const MAX_DATA_BYTES: usize = 1 << 20;

pub(crate) fn message(text: &str) -> String {
    match text.len() {
        ..=MAX_MESSAGE_BYTES => text.to_owned(),
        _ => format!("{}...", &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES - "...".len())]),
    }
}

/// Before any write: the API server would refuse such an object only once those before it were changed.
pub(crate) fn check(objects: &[Object]) -> Result<(), Problem> {
    for Object { kind, name, body } in objects {
        let values = body["data"].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
        let bytes: usize = match kind {
            ObjectKind::Secret => values.map(|base64| base64.trim_end_matches('=').len() * 3 / 4).sum(),
            _ => values.map(str::len).sum(),
        };
        if bytes > MAX_DATA_BYTES {
            return Err(Reason::InvalidSpec.because(format!(
                "{kind} {name} would hold {bytes} bytes, and Kubernetes allows {MAX_DATA_BYTES}; it has a file for each \
                 node of its pool, so split the pool, or shorten spec.kafka.config or the listeners"
            )));
        }
    }
    Ok(())
}
