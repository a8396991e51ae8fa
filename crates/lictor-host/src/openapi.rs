//! The OpenAPI 3.1 document, made from the table of routes and the table of tools.

mod answer;
mod operation;
pub(crate) mod records;
mod shape;
mod tool;
mod tool_schema;

use lictor_tools::Listing;
use serde_json::{Map, Value, json};

pub(crate) use self::answer::{Answer, Outcome, Returns};
pub(crate) use self::operation::{Audience, Operation};
use self::shape::Components;
pub(crate) use self::shape::{Described, Shape};

const ABOUT: &str = "Lictor judges each call by its rules, may hold it for a person, and keeps a \
                     journal. Read `status` in each reply, and do what `next_step` says.";

/// What `audience` can do at `server`, or everything.
///
/// An agent's view is only its tools, since importers offer every operation to the model.
pub(crate) fn document(
    server: &str,
    routes: &[Operation],
    tools: &[Listing],
    audience: Option<Audience>,
) -> Value {
    let (mut paths, mut components) = (Map::new(), Components::new());
    let mut add = |path: &str, method: &str, operation: Value| {
        paths.entry(path).or_insert(json!({}))[method.to_ascii_lowercase()] = operation;
    };
    if matches!(audience, None | Some(Audience::Agent)) {
        for listing in tools {
            add(&tool::path(listing), "post", tool::operation(listing, &mut components));
        }
    }
    let is_shown = |route: &&Operation| match audience {
        None => true,
        Some(Audience::Agent) => false,
        Some(audience) => route.is_for(audience) || route.is_for(Audience::Public),
    };
    for route in routes.iter().filter(is_shown) {
        add(route.path, route.method.as_str(), route.render(&mut components));
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Lictor", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT},
        "servers": [{"url": server}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components.into_schemas(),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    })
}
