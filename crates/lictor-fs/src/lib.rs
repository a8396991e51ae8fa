//! Lictor's file capability. A part of the lictor crate, with no API of its own.
