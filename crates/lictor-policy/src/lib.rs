//! Lictor's patterns, rules, conditions and decisions. A part of the lictor crate, with no API of its own.
