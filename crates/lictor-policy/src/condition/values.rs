//! Hands CEL the parts of a query that a condition reads, and no more.

use std::collections::{BTreeMap, HashMap};

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey};
use cel::common::types::{CelNull, CelString, CelUInt};
use cel::common::value::Val;
use lictor_core::Action;
use serde_json::{Number, Value};

use crate::Query;

const MAX_JSON_DEPTH: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variable {
    Args,
    Facts,
    Claims,
    Agent,
    Action,
    Resource,
}

impl Variable {
    pub(super) const NAMES: [(&str, Self); 6] = [
        ("args", Self::Args),
        ("facts", Self::Facts),
        ("claims", Self::Claims),
        ("agent", Self::Agent),
        ("action", Self::Action),
        ("resource", Self::Resource),
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|(_, variable)| *variable)
    }

    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Agent | Self::Action | Self::Resource)
    }
}

/// How much of a value a condition reads.
pub(super) enum Part {
    Whole,
    Fields(BTreeMap<String, Part>),
}

impl Default for Part {
    fn default() -> Self {
        Self::Fields(BTreeMap::new())
    }
}

impl Part {
    /// Adds the whole of what lies at `path`.
    pub(super) fn include(&mut self, path: &[&str]) {
        match (&mut *self, path) {
            (Self::Whole, _) => {}
            (_, []) => *self = Self::Whole,
            (Self::Fields(fields), [field, rest @ ..]) => {
                fields.entry((*field).to_owned()).or_default().include(rest);
            }
        }
    }
}

type Boxed<'a> = Box<dyn Val + 'a>;

/// The variables of one evaluation. Strings are borrowed from the query.
#[derive(Default)]
pub(super) struct Bindings<'a> {
    values: [Option<Boxed<'a>>; Variable::NAMES.len()],
    longest: usize,
}

impl<'a> Bindings<'a> {
    pub(super) fn of(query: &Query<'a>, used: &BTreeMap<Variable, Part>) -> Result<Self, String> {
        let mut bindings = Self::default();
        for (variable, part) in used {
            let value = match variable {
                Variable::Args => bindings.root(query.args, part)?,
                Variable::Facts => bindings.root(query.facts, part)?,
                Variable::Claims => bindings.root(query.caller.claims(), part)?,
                Variable::Agent => text(query.caller.agent()),
                Variable::Action => text(query.capability.action.as_str()),
                Variable::Resource => text(&query.capability.resource),
            };
            bindings.values[*variable as usize] = Some(value);
        }
        Ok(bindings)
    }

    pub(super) fn at_load(action: &'a Action, agent: Option<&'a str>) -> Self {
        let mut bindings = Self::default();
        bindings.values[Variable::Action as usize] = Some(text(action.as_str()));
        bindings.values[Variable::Agent as usize] = agent.map(text);
        bindings
    }

    pub(super) fn named(&self, name: &str) -> Option<&dyn Val> {
        self.values[Variable::named(name)? as usize].as_deref()
    }

    /// The length of the longest list or map among them.
    pub(super) fn longest(&self) -> usize {
        self.longest
    }

    /// A variable that is null has no fields, so `has(facts.total)` is false and not an error.
    fn root(&mut self, json: &'a Value, part: &Part) -> Result<Boxed<'a>, String> {
        if json.is_null() {
            return Ok(Box::new(CelMap::from(HashMap::new())));
        }
        self.convert(json, part, 0)
    }

    fn convert(&mut self, json: &'a Value, part: &Part, depth: usize) -> Result<Boxed<'a>, String> {
        if depth > MAX_JSON_DEPTH {
            return Err(format!("a value is nested more than {MAX_JSON_DEPTH} deep"));
        }
        Ok(match json {
            Value::Null => Box::new(CelNull),
            Value::Bool(truth) => Box::new(CelBool::from(*truth)),
            Value::Number(value) => number(value).ok_or("a number is out of range")?,
            Value::String(value) => text(value),
            Value::Array(items) => {
                self.longest = self.longest.max(items.len());
                let items = items.iter().map(|item| self.convert(item, &Part::Whole, depth + 1));
                Box::new(CelList::from(items.collect::<Result<Vec<_>, _>>()?))
            }
            Value::Object(fields) => {
                let mut map = HashMap::new();
                for (name, field) in fields {
                    let part = match part {
                        Part::Whole => Some(part),
                        Part::Fields(wanted) => wanted.get(name),
                    };
                    if let Some(part) = part {
                        let key = CelMapKey::from(name.as_str());
                        map.insert(key, self.convert(field, part, depth + 1)?);
                    }
                }
                self.longest = self.longest.max(map.len());
                Box::new(CelMap::from(map))
            }
        })
    }
}

fn text(text: &str) -> Boxed<'_> {
    Box::new(CelString::from(text))
}

fn number(number: &Number) -> Option<Boxed<'static>> {
    Some(match (number.as_i64(), number.as_u64()) {
        (Some(int), _) => Box::new(CelInt::from(int)),
        (_, Some(uint)) => Box::new(CelUInt::from(uint)),
        _ => Box::new(CelDouble::from(number.as_f64()?)),
    })
}
