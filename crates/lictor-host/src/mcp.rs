//! The MCP door, over Streamable HTTP and on standard streams. `rmcp` speaks the protocol; these
//! modules translate its requests to calls and the replies back, and decide nothing about a call.

mod catalog;
mod changes;
mod exchange;
mod handler;
mod http;
mod inquiry;
mod message;
mod request_state;
mod results;
mod stdio;
mod updates;
mod visit;

pub(crate) use self::http::door;
pub(crate) use self::stdio::serve as serve_standard_streams;
