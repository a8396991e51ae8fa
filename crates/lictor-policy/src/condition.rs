//! A rule's `when`: a CEL expression, checked at load and bounded when it runs.

mod regexes;
mod survey;
mod values;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::thread;

use cel::common::types::CelBool;
use cel::common::value::CowVal;
use cel::context::VariableResolver;
use cel::{Context, Env, IdedExpr};
use lictor_core::Action;

use self::regexes::Regexes;
use self::survey::Survey;
use self::values::{Bindings, Variable};
use crate::suggest::suggest;
use crate::{ConditionOutcome, Query, actions};

const MAX_LENGTH: usize = 4096;
const MAX_NESTING: u16 = 24;
/// Unoptimised, the parser takes some 200 KiB of stack a level, more than a caller's thread has.
const PARSER_STACK: usize = 16 << 20;
/// The most turns that a condition's loops may take, judged from the longest list that it reads.
const MAX_TURNS: usize = 1_000_000;
const MAX_MESSAGE_CHARS: usize = 200;
const ENGINE_FAILED: &str = "the CEL engine failed";

/// The standard functions and macros, built once for all conditions.
static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(false);
    regexes::add_overloads(&mut env);
    Arc::new(env)
});

pub(crate) struct Condition {
    expression: IdedExpr,
    survey: Survey,
}

impl Condition {
    /// Compiles the condition of a rule with these actions and, where they are known, agents.
    pub(crate) fn compile(
        text: &str,
        actions: &[Action],
        agents: Option<&BTreeSet<String>>,
    ) -> Result<Self, String> {
        let mut expression = parse(text)?;
        let condition = Self { survey: Survey::of(&mut expression)?, expression };
        condition.check_args(actions)?;
        condition.check_can_hold(actions, agents)?;
        Ok(condition)
    }

    /// Whether it reads `args` or `facts`.
    pub(crate) fn reads_request(&self) -> bool {
        self.survey.reads(Variable::Args) || self.survey.reads(Variable::Facts)
    }

    /// Whether it can differ between two calls of one caller with one action.
    pub(crate) fn varies(&self) -> bool {
        self.reads_request() || self.survey.reads(Variable::Resource)
    }

    pub(crate) fn evaluate(&self, query: &Query<'_>) -> ConditionOutcome {
        let truth = Bindings::of(query, &self.survey.used).and_then(|bindings| {
            if bindings.longest().saturating_pow(self.survey.loop_depth) > MAX_TURNS {
                return Err("a list is too long to loop over".to_owned());
            }
            self.run(&bindings)
        });
        match truth {
            Ok(true) => ConditionOutcome::Held,
            Ok(false) => ConditionOutcome::Failed,
            Err(why) => ConditionOutcome::Unevaluable(why),
        }
    }

    fn run(&self, bindings: &Bindings<'_>) -> Result<bool, String> {
        contained(|| {
            let scope = Scope { bindings, regexes: &self.survey.regexes };
            let mut context = Context::with_env(Arc::clone(&ENV));
            context.set_variable_resolver(&scope);
            let value = cel::Value::resolve_val(&self.expression, &context).map_err(brief)?;
            value.downcast_ref::<CelBool>().map(|truth| *truth.inner()).ok_or_else(|| {
                format!("its result is of type {}, not true or false", value.get_type().name())
            })
        })
    }

    fn check_args(&self, actions: &[Action]) -> Result<(), String> {
        let fixed: Option<Vec<_>> = actions.iter().map(actions::fixed_args).collect();
        let Some(fixed) = fixed else { return Ok(()) };
        for (field, text) in &self.survey.compared {
            actions::check_value(actions, field, text)?;
        }
        let known = BTreeSet::from_iter(fixed.concat());
        match self.survey.args_fields.iter().find(|field| !known.contains(field.as_str())) {
            Some(field) => Err(format!(
                "none of the rule's actions has args.{field}; {}",
                suggest(field, known)
            )),
            None => Ok(()),
        }
    }

    /// Runs it on what is known at load. CEL gives `false && x` as false even where `x` is
    /// unknown, so a false result here is false for every call.
    fn check_can_hold(
        &self,
        actions: &[Action],
        agents: Option<&BTreeSet<String>>,
    ) -> Result<(), String> {
        let agents = agents.filter(|all| !all.is_empty() && self.survey.reads(Variable::Agent));
        let agents: Vec<Option<&str>> =
            agents.map_or(vec![None], |all| all.iter().map(|name| Some(name.as_str())).collect());
        for action in actions {
            for agent in &agents {
                match self.run(&Bindings::at_load(action, *agent)) {
                    Ok(false) => {}
                    Err(why) if self.survey.used.is_empty() => {
                        return Err(format!("it can never be evaluated: {why}"));
                    }
                    Ok(true) | Err(_) => return Ok(()),
                }
            }
        }
        Err("it is false for every call that the rule covers; correct it, or remove the rule"
            .into())
    }
}

/// All that a name in a condition can stand for.
struct Scope<'s, 'q> {
    bindings: &'s Bindings<'q>,
    regexes: &'s Regexes,
}

impl VariableResolver for Scope<'_, '_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        self.bindings.named(name).or_else(|| self.regexes.named(name)).map(CowVal::Borrowed)
    }
}

fn parse(text: &str) -> Result<IdedExpr, String> {
    if text.trim().is_empty() {
        return Err("it is empty; write a condition, or leave it out".into());
    }
    if text.len() > MAX_LENGTH {
        return Err(format!("it has more than {MAX_LENGTH} bytes; split the rule"));
    }
    let parse = || {
        ENV.parser().max_recursion_depth(MAX_NESTING).parse(text).map_err(|failure| {
            let cause = failure.errors.first().map_or_else(String::new, |error| {
                format!(" at line {}, column {}: {}", error.pos.0, error.pos.1, brief(&error.msg))
            });
            format!("it does not parse as CEL{cause}")
        })
    };
    thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, parse);
        let parser = parser.map_err(|error| format!("no thread could parse it: {error}"))?;
        parser.join().unwrap_or_else(|_| Err(ENGINE_FAILED.into()))
    })
}

/// The `cel` crate panics on what it holds impossible. Its state does not outlive the work, so
/// a panic can be an error like any other.
fn contained<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(ENGINE_FAILED.into()))
}

/// CEL's errors quote the values at fault, which may be as long as a request.
fn brief(error: impl ToString) -> String {
    error.to_string().chars().take(MAX_MESSAGE_CHARS).collect()
}
