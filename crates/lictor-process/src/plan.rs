//! Turns a wish into the one program that will start, and the commands that rules must judge.

mod needs;
mod operators;
mod program;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lictor_core::{Action, Failure, Refusal, RefusalCode, sabotage};
use lictor_policy::{Caller, Policy};

use self::needs::Subject;
use self::program::Programs;
use crate::shell::{self, Piece, Script, Simple};
use crate::{Settings, Snapshot, Wish, disk};

/// The most that Linux passes in one argument.
const LONGEST_WORD: usize = (128 << 10) - 1;
const LONGEST_ARGV: usize = 1 << 20;
const LONGEST_LINE: usize = 64 << 10;
const MOST_COMMANDS: usize = 1024;

pub(crate) struct Plan {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<String>,
    pub(crate) cwd: PathBuf,
    /// The value of `PATH`.
    pub(crate) path: String,
    /// The real path of each program and script, with a fingerprint if an agent might change it.
    pub(crate) pins: BTreeMap<PathBuf, Option<String>>,
    /// Kept for later, since only a caller who is permitted may learn of it.
    pub(crate) obstacle: Option<Failure>,
    /// See [`Running::passed_over`](crate::Running::passed_over).
    pub(crate) passed_over: Option<PathBuf>,
    subjects: Vec<Subject>,
}

impl Plan {
    /// Blocks on the file system.
    pub(crate) fn new(
        wish: &Wish,
        settings: &Settings,
        snapshot: &Snapshot,
        judge: (&Policy, &Caller),
    ) -> Result<Self, Refusal> {
        check(wish)?;
        let written = wish.cwd.as_deref().unwrap_or(".");
        let cwd = disk::real(&settings.root.join(written));
        if settings.relative(&cwd).is_none() {
            let message = format!("{written:?} leads outside the workspace. Use a cwd inside it.");
            return Err(Refusal::new(RefusalCode::PermissionDenied, message));
        }
        let programs = Programs::new(settings, snapshot);
        let mut draft = Draft { settings, programs, subjects: Vec::new() };
        let (name, arguments, program) = match (&wish.shell, wish.argv.as_deref()) {
            (Some(line), None) => {
                let line = draft.line(line, &cwd, judge);
                ("sh", vec!["-c".into(), line], draft.programs.find("sh", &cwd))
            }
            (None, Some([name, arguments @ ..])) if !name.is_empty() => {
                (name.as_str(), arguments.to_vec(), draft.command(name, arguments, &cwd))
            }
            _ => {
                return Err(Refusal::invalid(
                    "Give either argv, a list that starts with the program, or shell, a line.",
                ));
            }
        };
        if draft.subjects.len() > MOST_COMMANDS || arguments.iter().any(|a| a.len() > LONGEST_WORD)
        {
            return Err(too_large());
        }
        let is_there = cwd == settings.root || disk::is_directory(&cwd) && snapshot.shows(&cwd);
        let obstacle = match is_there || snapshot.scaffolds.contains(&cwd) {
            true => draft.programs.obstacle(name, &program),
            false => {
                let message = format!("There is no directory {written:?} that commands can see.");
                Some(Failure::new("not_found", message))
            }
        };
        let (path, pins) = draft.programs.finish();
        let (program, subjects) = (program.path.unwrap_or_default(), draft.subjects);
        Ok(Self { program, arguments, cwd, path, pins, obstacle, passed_over: None, subjects })
    }
}

fn check(wish: &Wish) -> Result<(), Refusal> {
    let texts = || wish.argv.iter().flatten().chain(&wish.shell).chain(&wish.cwd);
    if texts().any(|text| text.contains('\0')) {
        return Err(Refusal::invalid("A command cannot hold a NUL character. Remove it."));
    }
    if wish.shell.as_ref().is_some_and(|line| line.trim().is_empty()) {
        return Err(Refusal::invalid("The shell line is empty. Give a command, or use argv."));
    }
    let is_long = |text: &Option<String>, most| text.as_ref().is_some_and(|text| text.len() > most);
    let size: usize = texts().map(|text| text.len() + 8).sum();
    let has_long_word = texts().any(|text| text.len() > LONGEST_WORD);
    if size > LONGEST_ARGV
        || has_long_word
        || is_long(&wish.shell, LONGEST_LINE)
        || is_long(&wish.cwd, 4096)
    {
        return Err(too_large());
    }
    Ok(())
}

fn too_large() -> Refusal {
    let message = "A shell line may have 64 KiB and 1,024 commands, an argument 128 KiB, and argv \
                   1 MiB. Put the rest in a file.";
    Refusal::new(RefusalCode::TooLarge, message)
}

struct Draft<'a> {
    settings: &'a Settings,
    programs: Programs<'a>,
    subjects: Vec<Subject>,
}

impl Draft<'_> {
    /// The line that `sh` will be given.
    fn line(&mut self, line: &str, cwd: &Path, judge: (&Policy, &Caller)) -> String {
        let enter =
            |to: &Path| Some(disk::real(to)).filter(|to| self.settings.relative(to).is_some());
        let script = Script::read(line, cwd, &enter).filter(|Script(pieces)| {
            let commands = pieces.iter().filter_map(|piece| match piece {
                Piece::Command(simple) => Some(simple),
                Piece::Syntax(_) => None,
            });
            let commands = Vec::from_iter(commands);
            (1..=MOST_COMMANDS).contains(&commands.len())
                && commands.into_iter().all(|simple| self.may_expand(simple, judge))
        });
        let Some(Script(pieces)) = script else {
            self.command("sh", &["-c".into(), line.into()], cwd);
            return line.into();
        };
        let spelled = pieces.into_iter().map(|piece| match piece {
            Piece::Syntax(text) => text,
            Piece::Command(Simple { program, arguments, cwd }) => {
                let texts = Vec::from_iter(arguments.iter().map(|word| word.text.clone()));
                let found = self.command(&program, &texts, &cwd).path;
                // A name that is not on the path is not on it inside either, and `sh` says so.
                let program =
                    shell::quote(found.as_deref().and_then(Path::to_str).unwrap_or(&program));
                arguments.iter().fold(program, |line, word| line + " " + &word.spelled())
            }
        });
        let spelled = Vec::from_iter(spelled).join(" ");
        if sabotage::bypassed("shell-lines") {
            self.subjects.truncate(1);
        }
        spelled
    }

    /// A glob is left to the shell only where no rule cares what it comes to.
    fn may_expand(&self, simple: &Simple, (policy, caller): (&Policy, &Caller)) -> bool {
        let Some(first) = simple.arguments.iter().position(|word| word.glob.is_some()) else {
            return true;
        };
        let program = self.programs.find(&simple.program, &simple.cwd);
        let start = policy.outline(caller, &Action::PROC_SPAWN);
        let fixed = &simple.arguments[..first];
        program.names.iter().chain(&program.likenesses).all(|name| {
            fixed.iter().fold(start.at(name), |outline, word| outline.at(&word.text)).ignores_rest()
        })
    }

    /// Notes a command that will start, and those that can be seen inside it.
    fn command(&mut self, name: &str, arguments: &[String], cwd: &Path) -> program::Program {
        let program = self.programs.find(name, cwd);
        self.programs.pin(&program, arguments, cwd);
        let place = self.settings.relative(cwd).unwrap_or_default();
        self.subjects.push(Subject::started(&program, arguments, &place));
        let argv = Vec::from_iter([name.to_owned()].into_iter().chain(arguments.iter().cloned()));
        let room = MOST_COMMANDS.saturating_sub(self.subjects.len());
        for inner in shell::wrapped(&argv, room).into_iter().take(room + 1) {
            let Some((name, arguments)) = inner.split_first() else { continue };
            self.subjects.push(Subject::seen(&self.programs.find(name, cwd), arguments, &place));
        }
        program
    }
}
