//! Finds the cell in a model's reply.

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Nothing,
    /// A `js` block was begun and not ended, so none of the reply is run.
    Unclosed,
    /// The first `js` block. Any later one was written without having seen its output.
    Cell(String),
}

pub(crate) fn find(reply: &str) -> Found {
    let (mut lines, mut found) = (reply.lines(), Found::Nothing);
    while let Some(line) = lines.next() {
        let Some((width, language)) = opening(line) else { continue };
        let is_cell = ["js", "javascript"].iter().any(|js| language.eq_ignore_ascii_case(js));
        let closes = |line: &str| line.len() >= width && line.bytes().all(|byte| byte == b'`');
        let body = Vec::from_iter(lines.clone().take_while(|line| !closes(line.trim())));
        let is_closed = lines.nth(body.len()).is_some();
        match (is_cell, is_closed) {
            (true, false) => return Found::Unclosed,
            (true, true) if found == Found::Nothing => found = Found::Cell(body.join("\n")),
            _ => {}
        }
    }
    found
}

/// The width and language of the fence that ends this line. Models do put prose before one.
fn opening(line: &str) -> Option<(usize, &str)> {
    let (prose, _) = line.split_once("```")?;
    let fence = &line[prose.len()..];
    let rest = fence.trim_start_matches('`');
    let is_whole_line = prose.trim().is_empty();
    let mut words = rest.split_whitespace();
    let language = words.next().unwrap_or_default();
    let is_fence = is_whole_line || !language.is_empty() && words.next().is_none();
    (is_fence && !rest.contains('`')).then_some((fence.len() - rest.len(), language))
}
