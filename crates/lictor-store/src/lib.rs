//! Lictor's stores. A part of the lictor crate, with no API of its own.
