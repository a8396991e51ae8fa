//! Lictor's guard layers and the builder that stacks them. A part of the lictor crate, with no API of its own.
