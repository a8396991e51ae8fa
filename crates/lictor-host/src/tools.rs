//! The built-in tools. The comments on their arguments are what a model reads.

mod commands;
mod files;
mod http;

pub(crate) use self::commands::commands;
pub(crate) use self::files::files;
pub(crate) use self::http::http;
