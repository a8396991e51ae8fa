//! The controls that the built-in scenarios demonstrate, from the table in `features/README.md`.

use super::is_id;

const INDEX: &str = include_str!("../../features/README.md");

pub(crate) struct Control {
    pub(crate) name: &'static str,
    pub(crate) threat: &'static str,
    pub(crate) scenarios: Vec<&'static str>,
}

pub(crate) fn all() -> Vec<Control> {
    let control = |line: &'static str| {
        let cells = Vec::from_iter(line.strip_prefix('|')?.split('|').map(str::trim));
        let [name, threat, _, ids, ""] = cells[..] else { return None };
        let scenarios = Vec::from_iter(ids.split(',').map(str::trim).filter(|word| is_id(word)));
        (!scenarios.is_empty()).then_some(Control { name, threat, scenarios })
    };
    INDEX.lines().filter_map(control).collect()
}
