//! The OpenAPI document of the real binary, and whether the binary behaves as it says.

mod document;
mod host;
mod responses;
mod views;
