//! Compiles a condition's regular expressions once, where CEL would at every call.
//!
//! The literal in `x.matches("…")` is replaced by a variable that holds it compiled, and `matches`
//! is given an overload for that type. A malformed one thus becomes an error at load.

use std::any::Any;
use std::sync::LazyLock;

use cel::common::ast::Expr;
use cel::common::types::{CelBool, CelString, STRING_TYPE, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use cel::{Env, ExecutionError};
use regex::Regex;

/// Starts the variables' names. No name that can be written in a condition starts so.
const PREFIX: &str = "@regex";

static REGEX_TYPE: LazyLock<Type> = LazyLock::new(|| Type::new_opaque_type("regex"));

#[derive(Default)]
pub(super) struct Regexes(Vec<Compiled>);

impl Regexes {
    /// Compiles `text`, and gives the expression that now stands for it.
    pub(super) fn add(&mut self, text: &str) -> Result<Expr, String> {
        let regex = Regex::new(text).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("{text:?} is not a regular expression: {cause}")
        })?;
        let variable = Expr::Ident(format!("{PREFIX}{}", self.0.len()));
        self.0.push(Compiled(regex));
        Ok(variable)
    }

    pub(super) fn named(&self, variable: &str) -> Option<&dyn Val> {
        let place: usize = variable.strip_prefix(PREFIX)?.parse().ok()?;
        Some(self.0.get(place)?)
    }
}

/// Teaches `matches`, as a method and as a function, to take a compiled expression.
pub(super) fn add_overloads(env: &mut Env) {
    let regex = || REGEX_TYPE.to_owned();
    // These fail only on an id that is taken, and conditions would then fail closed.
    let _ = env.add_overload("matches", "matches_compiled", vec![STRING_TYPE, regex()], matches);
    let _ = env.add_member_overload("matches", "compiled", STRING_TYPE, vec![regex()], matches);
}

fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let text = args.first().and_then(|text| text.downcast_ref::<CelString>());
    let regex = args.get(1).and_then(|regex| regex.downcast_ref::<Compiled>());
    let (text, regex) = text.zip(regex).ok_or(ExecutionError::MissingArgumentOrTarget)?;
    Ok(CowVal::owned(CelBool::from(regex.0.is_match(text.inner()))))
}

#[derive(Clone, Debug)]
struct Compiled(Regex);

impl Val for Compiled {
    fn get_type(&self) -> &Type {
        &REGEX_TYPE
    }

    fn cel_type() -> &'static Type {
        &REGEX_TYPE
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Compiled {}
