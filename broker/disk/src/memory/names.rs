//! The directory tree: as the process sees it, and as the device holds it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path};

use super::Dice;

pub(super) const ROOT: u64 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Node {
    Dir(u64),
    File(u64),
}

/// A directory, and a name in it.
pub(super) type Name = (u64, String);
/// Edits that reach the device together or not at all.
type Operation = Vec<(Name, Option<Node>)>;

#[derive(Default)]
pub(super) struct Names {
    live: BTreeMap<Name, Node>,
    durable: BTreeMap<Name, Node>,
    unsynced: Vec<Operation>,
}

fn apply(tree: &mut BTreeMap<Name, Node>, operation: &Operation) {
    for (name, node) in operation {
        match node {
            Some(node) => tree.insert(name.clone(), *node),
            None => tree.remove(name),
        };
    }
}

pub(super) fn parts(path: &Path) -> impl Iterator<Item = String> {
    path.components().filter_map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy().into_owned()),
        _ => None,
    })
}

impl Names {
    pub fn get(&self, name: &Name) -> Option<Node> {
        self.live.get(name).copied()
    }

    pub fn find(&self, path: &Path) -> io::Result<Node> {
        parts(path).try_fold(Node::Dir(ROOT), |node, part| match node {
            Node::Dir(dir) => self.get(&(dir, part)).ok_or_else(|| io::ErrorKind::NotFound.into()),
            Node::File(_) => Err(io::ErrorKind::NotADirectory.into()),
        })
    }

    pub fn dir(&self, path: &Path) -> io::Result<u64> {
        match self.find(path)? {
            Node::Dir(dir) => Ok(dir),
            Node::File(_) => Err(io::ErrorKind::NotADirectory.into()),
        }
    }

    pub fn file(&self, path: &Path) -> io::Result<u64> {
        match self.find(path)? {
            Node::File(file) => Ok(file),
            Node::Dir(_) => Err(io::ErrorKind::IsADirectory.into()),
        }
    }

    pub fn name(&self, path: &Path) -> io::Result<Name> {
        let (parent, last) = path.parent().zip(parts(path).last()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok((self.dir(parent)?, last))
    }

    pub fn children(&self, dir: u64) -> impl Iterator<Item = (&str, Node)> {
        self.live.range((dir, String::new())..(dir + 1, String::new())).map(|((_, name), node)| (name.as_str(), *node))
    }

    pub fn files_under(&self, node: Node) -> Vec<u64> {
        match node {
            Node::File(file) => vec![file],
            Node::Dir(dir) => self.children(dir).flat_map(|(_, child)| self.files_under(child)).collect(),
        }
    }

    pub fn edit(&mut self, operation: Operation) {
        apply(&mut self.live, &operation);
        self.unsynced.push(operation);
    }

    /// Makes a directory's operations durable, along with the earlier ones that they build on.
    pub fn sync(&mut self, is_synced: impl Fn(u64) -> bool) {
        let mut needed = BTreeSet::new();
        let mut synced = Vec::new();
        for operation in std::mem::take(&mut self.unsynced).into_iter().rev() {
            if operation.iter().any(|(name, _)| is_synced(name.0) || needed.contains(name)) {
                needed.extend(operation.iter().map(|(name, _)| name.clone()));
                synced.push(operation);
            } else {
                self.unsynced.push(operation);
            }
        }
        self.unsynced.reverse();
        synced.iter().rev().for_each(|operation| apply(&mut self.durable, operation));
    }

    /// Operations on one name survive in order. Those on different names survive independently.
    pub fn lose_power(&mut self, dice: &mut Dice) {
        let odds_in_four = dice.below(5);
        let mut lost = BTreeSet::new();
        for operation in std::mem::take(&mut self.unsynced) {
            if dice.below(4) < odds_in_four && operation.iter().all(|(name, _)| !lost.contains(name)) {
                apply(&mut self.durable, &operation);
            } else {
                lost.extend(operation.into_iter().map(|(name, _)| name));
            }
        }
        self.live.clone_from(&self.durable);
    }
}
