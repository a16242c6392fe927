//! Who is at the other end of a connection.

use std::fmt;

const USER: &str = "User:";
const NODE: &str = "Node:";

/// As ACLs write it: a type, a colon and a name. No name can change the type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Principal(String);

impl Principal {
    pub fn user(name: &str) -> Principal {
        Principal(format!("{USER}{name}"))
    }

    /// A node or the operator, known by the listener that let it in.
    pub fn node(name: &str) -> Principal {
        Principal(format!("{NODE}{name}"))
    }

    pub fn anonymous() -> Principal {
        Principal::user("ANONYMOUS")
    }

    pub fn is_node(&self) -> bool {
        self.0.starts_with(NODE)
    }

    pub fn name(&self) -> &str {
        self.0.split_once(':').map_or("", |(_, name)| name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Escapes control characters, so that a name cannot forge a line of the log.
impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| if c.is_control() { c.escape_default().fmt(f) } else { c.fmt(f) })
    }
}
