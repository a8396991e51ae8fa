//! Walks a condition once, to refuse unknown names, learn what it reads and compile its regexes.

use std::collections::{BTreeMap, BTreeSet};

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators};

use super::regexes::Regexes;
use super::values::{Part, Variable};
use crate::suggest::suggest;

/// Evaluation recurses on the caller's stack, and the parser does not count `&&` or `||`.
const MAX_DEPTH: usize = 40;

const TYPES: [&str; 10] =
    ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

/// Each function, and the ways to call it.
const FUNCTIONS: [(&str, &[&str]); 13] = [
    ("size", &["size(x)", "x.size()"]),
    ("contains", &["x.contains(y)"]),
    ("startsWith", &["x.startsWith(y)"]),
    ("endsWith", &["x.endsWith(y)"]),
    ("matches", &["x.matches(y)", "matches(x, y)"]),
    ("bool", &["bool(x)"]),
    ("bytes", &["bytes(x)"]),
    ("double", &["double(x)"]),
    ("dyn", &["dyn(x)"]),
    ("int", &["int(x)"]),
    ("string", &["string(x)"]),
    ("type", &["type(x)"]),
    ("uint", &["uint(x)"]),
];

#[derive(Default)]
pub(super) struct Survey {
    pub(super) used: BTreeMap<Variable, Part>,
    /// The fields of `args` that it names.
    pub(super) args_fields: BTreeSet<String>,
    /// Each field of `args` that it compares with a text, and that text.
    pub(super) compared: BTreeSet<(String, String)>,
    /// How deeply its loops over lists of unknown length nest.
    pub(super) loop_depth: u32,
    pub(super) regexes: Regexes,
    /// The loop variables in scope during the walk.
    bound: Vec<String>,
    /// How far down the walk is.
    depth: usize,
}

impl Survey {
    pub(super) fn of(expression: &mut IdedExpr) -> Result<Self, String> {
        let mut survey = Self::default();
        survey.walk(expression, 0)?;
        if is_never_boolean(&expression.expr) {
            return Err("its result is not true or false; compare it with something".into());
        }
        Ok(survey)
    }

    pub(super) fn reads(&self, variable: Variable) -> bool {
        self.used.contains_key(&variable)
    }

    /// `loops` counts the loops around this expression.
    fn walk(&mut self, expression: &mut IdedExpr, loops: u32) -> Result<(), String> {
        self.loop_depth = self.loop_depth.max(loops);
        if let Some((root, path)) = as_path(&expression.expr) {
            return self.note(root, &path);
        }
        if self.depth == MAX_DEPTH {
            return Err("it is nested too deeply; split the rule".into());
        }
        self.depth += 1;
        self.walk_within(&mut expression.expr, loops)?;
        self.depth -= 1;
        Ok(())
    }

    fn walk_within(&mut self, expression: &mut Expr, loops: u32) -> Result<(), String> {
        match expression {
            Expr::Literal(_) | Expr::Ident(_) => Ok(()),
            Expr::Select(select) => self.walk(&mut select.operand, loops),
            Expr::Call(call) => self.walk_call(call, loops),
            Expr::Comprehension(comprehension) => self.walk_loop(comprehension, loops),
            Expr::List(list) => {
                list.elements.iter_mut().try_for_each(|item| self.walk(item, loops))
            }
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => self
                    .walk(&mut entry.key, loops)
                    .and_then(|()| self.walk(&mut entry.value, loops)),
                EntryExpr::StructField(_) => Err(NO_MESSAGES.into()),
            }),
            Expr::Struct(_) | Expr::Unspecified => Err(NO_MESSAGES.into()),
        }
    }

    fn walk_call(&mut self, call: &mut CallExpr, loops: u32) -> Result<(), String> {
        check_function(call)?;
        self.note_comparison(call);
        if let (operators::IN, [_, among]) = (call.func_name.as_str(), &call.args[..]) {
            self.loop_depth = self.loop_depth.max(loops + turns_over(among));
        }
        let mut operands = call.target.as_deref_mut().into_iter().chain(&mut call.args);
        operands.try_for_each(|operand| self.walk(operand, loops))?;
        if let ("matches", Some(regex)) = (call.func_name.as_str(), call.args.last_mut())
            && let Some(text) = as_text(regex)
        {
            regex.expr = self.regexes.add(text)?;
        }
        Ok(())
    }

    fn note_comparison(&mut self, call: &CallExpr) {
        let (sides, texts) = match (call.func_name.as_str(), &call.args[..]) {
            (operators::EQUALS | operators::NOT_EQUALS, sides) => (sides, sides),
            (operators::IN, [_, IdedExpr { expr: Expr::List(list), .. }]) => {
                (&call.args[..1], &list.elements[..])
            }
            _ => return,
        };
        for (root, path) in sides.iter().filter_map(|side| as_path(&side.expr)) {
            if let ("args", [field]) = (root, &path[..]) {
                let pair = |text: &str| ((*field).to_owned(), text.to_owned());
                self.compared.extend(texts.iter().filter_map(as_text).map(pair));
            }
        }
    }

    fn walk_loop(&mut self, each: &mut ComprehensionExpr, loops: u32) -> Result<(), String> {
        self.walk(&mut each.iter_range, loops)?;
        self.walk(&mut each.accu_init, loops)?;
        let outer = self.bound.len();
        self.bound.extend([&each.accu_var, &each.iter_var].into_iter().cloned());
        for inner in [&mut each.loop_cond, &mut each.loop_step, &mut each.result] {
            self.walk(inner, loops + turns_over(&each.iter_range))?;
        }
        self.bound.truncate(outer);
        Ok(())
    }

    fn note(&mut self, root: &str, path: &[&str]) -> Result<(), String> {
        if self.bound.iter().any(|name| name == root) || (path.is_empty() && TYPES.contains(&root))
        {
            return Ok(());
        }
        let Some(variable) = Variable::named(root) else {
            let fix = suggest(root, Variable::NAMES.map(|(name, _)| name));
            return Err(format!("\"{root}\" is not a variable (text goes in quotes); {fix}"));
        };
        if let Some(field) = path.first() {
            if variable.is_text() {
                return Err(format!("{root} is a string, and has no field \"{field}\""));
            }
            if variable == Variable::Args {
                self.args_fields.insert((*field).to_owned());
            }
        }
        self.used.entry(variable).or_default().include(path);
        Ok(())
    }
}

const NO_MESSAGES: &str = "it builds a message, and there are no message types; write a map";

/// Reads `a.b["c"]` as `a` and its path.
fn as_path(expression: &Expr) -> Option<(&str, Vec<&str>)> {
    let (operand, field) = match expression {
        Expr::Ident(name) => return Some((name, Vec::new())),
        Expr::Select(select) => (&select.operand.expr, select.field.as_str()),
        Expr::Call(call) if call.func_name == operators::INDEX => match &call.args[..] {
            [operand, key] => (&operand.expr, as_text(key)?),
            _ => return None,
        },
        _ => return None,
    };
    let (root, mut path) = as_path(operand)?;
    path.push(field);
    Some((root, path))
}

fn as_text(expression: &IdedExpr) -> Option<&str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// 1 if the request decides how long this list is, and 0 if the condition does.
fn turns_over(list: &IdedExpr) -> u32 {
    u32::from(!matches!(list.expr, Expr::List(_) | Expr::Map(_)))
}

fn check_function(call: &CallExpr) -> Result<(), String> {
    let name = call.func_name.as_str();
    // Operators are calls too, under names that no function can have, such as `_&&_` and `@in`.
    if name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.') {
        return Ok(());
    }
    let Some((_, forms)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
        let fix = suggest(name, FUNCTIONS.map(|(known, _)| known));
        return Err(format!("\"{name}\" is not a function; {fix}"));
    };
    let form = match (call.target.is_some(), call.args.len()) {
        (true, 0) => format!("x.{name}()"),
        (true, 1) => format!("x.{name}(y)"),
        (false, 1) => format!("{name}(x)"),
        (false, 2) => format!("{name}(x, y)"),
        _ => String::new(),
    };
    if forms.contains(&form.as_str()) {
        return Ok(());
    }
    Err(format!("{name} is not called that way; write {}", forms.join(" or ")))
}

fn is_never_boolean(expression: &Expr) -> bool {
    use operators::{ADD, DIVIDE, MODULO, MULTIPLY, NEGATE, SUBSTRACT};
    match expression {
        Expr::Ident(_) | Expr::List(_) | Expr::Map(_) => true,
        Expr::Call(call) => [ADD, SUBSTRACT, MULTIPLY, DIVIDE, MODULO, NEGATE, "size"]
            .contains(&call.func_name.as_str()),
        _ => false,
    }
}
