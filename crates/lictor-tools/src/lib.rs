//! Lictor's tool table and its replies. A part of the lictor crate, with no API of its own.
