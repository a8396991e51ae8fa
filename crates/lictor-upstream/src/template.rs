//! Tells which upstream's template a URI belongs to. It routes, and permits nothing.

/// Whether `uri` has the template's literal text, in order, with anything in place of each `{…}`.
pub(crate) fn fits(template: &str, uri: &str) -> bool {
    let mut pieces = template.split('{');
    let Some(mut rest) = pieces.next().and_then(|start| uri.strip_prefix(start)) else {
        return false;
    };
    let mut literals = pieces.map(|piece| piece.split_once('}').map_or(piece, |(_, after)| after));
    let Some(end) = literals.next_back() else { return rest.is_empty() };
    for literal in literals {
        let Some((_, after)) = rest.split_once(literal) else { return false };
        rest = after;
    }
    rest.ends_with(end)
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_uri_fits_by_the_text_around_the_expressions() {
        assert!(fits("db://{table}/rows/{id}.json", "db://orders/rows/7.json"));
        assert!(fits("file:///{+path}{?version}", "file:///a/b?version=2"));
        assert!(fits("db://all", "db://all"));
        assert!(!fits("db://all", "db://all/more"));
        assert!(!fits("db://{table}/rows/{id}.json", "db://orders/7.json"));
        assert!(!fits("db://{id}//", "db://"));
    }
}
