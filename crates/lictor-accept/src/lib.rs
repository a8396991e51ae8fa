//! Runs Lictor's Gherkin specification. A part of the lictor crate, with no API of its own.
