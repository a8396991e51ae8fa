//! A radix tree that finds every value whose key starts a given one.
//!
//! A search costs as much as its key is long, however many values there are, and takes the key as
//! an iterator so that nobody has to build it.

use std::mem;

pub(crate) struct Trie<T> {
    /// The bytes between the one that chose this node and its values.
    label: Vec<u8>,
    values: Vec<T>,
    /// The byte that leads to each child.
    edges: Vec<u8>,
    children: Vec<Self>,
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Self { label: Vec::new(), values: Vec::new(), edges: Vec::new(), children: Vec::new() }
    }
}

/// Longer keys are filed under their start, which bounds the tree's depth.
const MAX_KEY: usize = 256;

impl<T> Trie<T> {
    pub(crate) fn insert(&mut self, key: &[u8], value: T) {
        let key = &key[..key.len().min(MAX_KEY)];
        let shared = self.label.iter().zip(key).take_while(|(one, other)| one == other).count();
        if shared < self.label.len() {
            let mut lower = mem::take(self);
            self.label = lower.label.drain(..shared).collect();
            self.edges.push(lower.label.remove(0));
            self.children.push(lower);
        }
        let Some((&edge, rest)) = key[shared..].split_first() else {
            return self.values.push(value);
        };
        if let Some(position) = self.position(edge) {
            return self.children[position].insert(rest, value);
        }
        self.edges.push(edge);
        self.children.push(Self { label: rest.to_vec(), values: vec![value], ..Self::default() });
    }

    /// Visits the values whose keys start `key`.
    pub(crate) fn visit_prefixes<'t>(
        &'t self,
        key: impl Iterator<Item = u8>,
        visit: &mut impl FnMut(&'t T),
    ) {
        self.descend(key, visit);
    }

    /// Visits the values whose keys start `key`, or start with it.
    pub(crate) fn visit_prefixes_and_extensions<'t>(
        &'t self,
        key: impl Iterator<Item = u8>,
        visit: &mut impl FnMut(&'t T),
    ) {
        let mut below = Vec::from_iter(self.descend(key, visit));
        while let Some(node) = below.pop() {
            node.values.iter().for_each(&mut *visit);
            below.extend(&node.children);
        }
    }

    /// Visits the values along `key`, and gives the node in which it ran out, if it did.
    fn descend<'t>(
        &'t self,
        mut key: impl Iterator<Item = u8>,
        visit: &mut impl FnMut(&'t T),
    ) -> Option<&'t Self> {
        let mut node = self;
        loop {
            for expected in &node.label {
                match key.next() {
                    None => return Some(node),
                    Some(byte) if byte != *expected => return None,
                    Some(_) => {}
                }
            }
            node.values.iter().for_each(&mut *visit);
            let Some(edge) = key.next() else { return Some(node) };
            node = &node.children[node.position(edge)?];
        }
    }

    fn position(&self, edge: u8) -> Option<usize> {
        self.edges.iter().position(|known| *known == edge)
    }
}
