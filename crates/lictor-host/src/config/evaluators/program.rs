//! An evaluator's or a scorer's `command`: which of its words are files of its own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lictor_agent::evaluator::Program;

use super::keeping::Keeping;
use crate::config::{ConfigError, disk};

const SHELLS: &[&str] = &["sh", "ash", "bash", "dash", "ksh", "zsh"];
const OTHER_INTERPRETERS: &[&str] =
    &["python", "pypy", "node", "nodejs", "deno", "ruby", "perl", "php", "lua", "Rscript"];

pub(super) fn check(
    key: &[&str],
    words: &[String],
    time: Duration,
    keeping: &mut Keeping<'_, '_>,
) -> Result<Program, ConfigError> {
    let Some((name, arguments)) = words.split_first() else {
        return Err(keeping.layers().mistake(key, "the command is empty; name a program"));
    };
    let (path, own) = executable(key, name, keeping)?;
    let mut program = Program { path, arguments: arguments.into(), script: None, own, time };
    let base = keeping.references.places.base(key);
    let is_file =
        |word: &str| [&base, &keeping.sandbox.root].iter().any(|at| disk::is_file(&at.join(word)));
    let script = script_among(name, arguments, is_file);
    for (index, word) in program.arguments.iter_mut().enumerate() {
        let real = if Some(index) == script {
            let real = keeping.out_of_reach(key, &keeping.references.places.path(key, word)?)?;
            if !disk::is_file(&real) {
                keeping.references.warn(key, format!("the script {} is not found", real.display()));
            }
            if !keeping.is_tool(&real) {
                program.own.extend(keeping.claim_with_neighbours(key, &real));
            }
            program.script = Some(real.clone());
            real
        } else if let Some(real) = own_argument(key, word, &base, keeping)? {
            program.own.push(real.clone());
            real
        } else {
            continue;
        };
        *word = real.to_string_lossy().into_owned();
    }
    Ok(program)
}

/// The file to execute, and what comes with it.
fn executable(
    key: &[&str],
    name: &str,
    keeping: &mut Keeping<'_, '_>,
) -> Result<(PathBuf, Vec<PathBuf>), ConfigError> {
    if let Some(tool) = Program::find(keeping.sandbox, name).filter(|_| !name.contains('/')) {
        return Ok((tool, Vec::new()));
    }
    let written = keeping.references.places.path(key, name)?;
    if name.contains(' ') && !disk::is_present(&written) {
        let fix = "no shell reads the command; give each word its own place in the list";
        return Err(keeping.layers().mistake(key, fix));
    }
    if !name.contains('/') && !disk::is_present(&written) {
        let fix = format!("the program {name} is not found; install it, or add it to sandbox.read");
        keeping.references.warn(key, fix);
        // Not beside the file, where an agent may be able to make it.
        return Ok((Path::new("/usr/bin").join(name), Vec::new()));
    }
    let real = keeping.out_of_reach(key, &written)?;
    if !disk::is_program(&real) {
        let message = format!("the program {} is not found, or is not executable", real.display());
        keeping.references.warn(key, message);
    }
    if keeping.is_tool(&real) {
        // Some tools go by the name that they were called by.
        let called = disk::in_real_directory(&written);
        return Ok((if keeping.is_tool(&called) { called } else { real }, Vec::new()));
    }
    let own = keeping.claim_with_neighbours(key, &real);
    Ok((real, own))
}

/// The real path of an argument that names something outside the workspace. Any other word is
/// passed as it is, and so names a file of the copy.
fn own_argument(
    key: &[&str],
    word: &str,
    base: &Path,
    keeping: &mut Keeping<'_, '_>,
) -> Result<Option<PathBuf>, ConfigError> {
    let path = base.join(word);
    let is_special =
        ["/dev", "/proc", "/tmp"].iter().any(|top| path.parent() == Some(Path::new(top)));
    if word.trim_matches(['.', '/']).is_empty() || is_special && !disk::is_file(&path) {
        return Ok(None);
    }
    let is_work = path.starts_with(&keeping.sandbox.root)
        && !word.starts_with(['/'])
        && !word.starts_with("..");
    if is_work || !disk::is_present(&path) {
        return Ok(None);
    }
    let real = keeping.out_of_reach(key, &path)?;
    Ok(if keeping.is_tool(&real) { None } else { keeping.claim(&real) })
}

/// Which argument an interpreter would run as its script.
fn script_among(name: &str, arguments: &[String], is_file: impl Fn(&str) -> bool) -> Option<usize> {
    let name = name.rsplit('/').next()?.trim_end_matches(|it: char| it.is_numeric() || it == '.');
    let inline: &[char] = match name {
        _ if SHELLS.contains(&name) => &['c'],
        _ if OTHER_INTERPRETERS.contains(&name) => &['c', 'e', 'm', 'p'],
        _ => return None,
    };
    let is_inline = |word: &String| {
        word == "--eval"
            || word.starts_with('-') && !word.starts_with("--") && word.ends_with(inline)
    };
    let mut before_code = arguments.iter().take_while(|word| !is_inline(word));
    before_code
        .position(|word| !word.starts_with('-') && (word.contains(['.', '/']) || is_file(word)))
}
