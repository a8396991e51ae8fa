//! Follows a line's words and operators, and notes the directory in which each command starts.

use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::vec::IntoIter;

use super::tokens::{Token, tokens};
use super::{Word, quote};

const DEEPEST: usize = 32;
/// Words that are a shell's own, and that change how the rest of a line is read or run.
const SHELLS_OWN: &str = "! . [[ ]] { } alias bg bind break builtin caller case chdir command \
    compgen complete compopt continue coproc declare dirs disown do done elif else enable esac eval \
    exec export fc fg fi for function getopts hash help history if in jobs let local logout mapfile \
    popd pushd read readarray readonly return select set shift shopt source suspend then time times \
    trap type typeset ulimit umask unalias unset until while";

/// A line that consists only of commands that can be named beforehand.
#[derive(Debug)]
pub(crate) struct Script(pub(crate) Vec<Piece>);

#[derive(Debug)]
pub(crate) enum Piece {
    /// Text that starts no program, as a shell must be given it.
    Syntax(String),
    Command(Simple),
}

/// A program and its arguments.
#[derive(Debug)]
pub(crate) struct Simple {
    pub(crate) program: String,
    pub(crate) arguments: Vec<Word>,
    pub(crate) cwd: PathBuf,
}

/// Where the shell stands. Nothing, if that depends on how earlier commands fare.
type Place = Option<PathBuf>;

/// Where the shell stands after something has succeeded, and after it has failed.
struct Ways {
    succeeded: Place,
    /// Nothing, if no failure lets the line go on.
    failed: Option<Place>,
}

impl Ways {
    fn staying(place: &Place) -> Self {
        Self { succeeded: place.clone(), failed: Some(place.clone()) }
    }
}

fn either(one: Place, other: Option<Place>) -> Place {
    one.filter(|one| other.is_none_or(|other| other.as_ref() == Some(one)))
}

impl Script {
    /// Reads a line that starts in `cwd`. `enter` says where a `cd` leads, if it may lead there.
    pub(crate) fn read(
        line: &str,
        cwd: &Path,
        enter: &dyn Fn(&Path) -> Option<PathBuf>,
    ) -> Option<Self> {
        let tokens = tokens(line)?.into_iter().peekable();
        let mut reader = Reader { tokens, pieces: Vec::new(), depth: 0, enter };
        reader.sequence(Some(cwd.into()))?;
        reader.tokens.next().is_none().then_some(Self(reader.pieces))
    }
}

struct Reader<'a> {
    tokens: Peekable<IntoIter<Token>>,
    pieces: Vec<Piece>,
    depth: usize,
    enter: &'a dyn Fn(&Path) -> Option<PathBuf>,
}

impl Reader<'_> {
    fn sequence(&mut self, mut place: Place) -> Option<()> {
        self.skip_line_ends();
        loop {
            let Ways { succeeded, failed } = self.list(&place)?;
            match self.operator(&["&", ";", "\n"]) {
                Some("&") => self.write("&"),
                Some(_) => {
                    place = either(succeeded, failed);
                    self.write(";");
                }
                None => return Some(()),
            }
            self.skip_line_ends();
            if matches!(self.tokens.peek(), None | Some(Token::Operator(")"))) {
                return Some(());
            }
        }
    }

    fn list(&mut self, place: &Place) -> Option<Ways> {
        let mut ways = self.pipeline(place)?;
        while let Some(operator) = self.operator(&["&&", "||"]) {
            self.write(operator);
            self.skip_line_ends();
            let Ways { succeeded, failed } = ways;
            ways = if operator == "&&" {
                let next = self.pipeline(&succeeded)?;
                let either_failed = next.failed.map(|place| either(place, failed.clone()));
                Ways { succeeded: next.succeeded, failed: either_failed.or(failed) }
            } else if let Some(failed) = failed {
                let next = self.pipeline(&failed)?;
                Ways { succeeded: either(succeeded, Some(next.succeeded)), failed: next.failed }
            } else {
                // It is never reached, and is judged all the same.
                self.pipeline(&succeeded)?;
                Ways { succeeded, failed }
            };
        }
        Some(ways)
    }

    fn pipeline(&mut self, place: &Place) -> Option<Ways> {
        let negates = |token: &Token| matches!(token, Token::Word(word) if word.text == "!" && !word.is_quoted);
        let is_negated = self.tokens.next_if(negates).is_some();
        if is_negated {
            self.write("!");
        }
        let mut ways = self.stage(place)?;
        while self.operator(&["|"]).is_some() {
            self.write("|");
            self.skip_line_ends();
            self.stage(place)?;
            ways = Ways::staying(place);
        }
        Some(if is_negated { Ways::staying(&ways.succeeded) } else { ways })
    }

    fn stage(&mut self, place: &Place) -> Option<Ways> {
        if self.operator(&["("]).is_none() {
            return self.simple(place);
        }
        self.depth += 1;
        self.write("(");
        (self.depth <= DEEPEST).then(|| self.sequence(place.clone()))??;
        self.operator(&[")"])?;
        self.depth -= 1;
        let (_, redirections) = self.words().filter(|(words, _)| words.is_empty())?;
        self.write(format!("){redirections}"));
        Some(Ways::staying(place))
    }

    fn simple(&mut self, place: &Place) -> Option<Ways> {
        let (mut arguments, redirections) = self.words().filter(|(words, _)| !words.is_empty())?;
        let program = Some(arguments.remove(0)).filter(|word| word.glob.is_none())?.text;
        match (program.as_str(), &arguments[..]) {
            ("cd", [to]) if to.glob.is_none() && !to.text.starts_with('-') => {
                let there = (self.enter)(&place.as_ref()?.join(&to.text))?;
                // Going on after a failure would start commands where they were not judged.
                self.write(format!(
                    "{{ cd -P {}{redirections} || exit; }}",
                    quote(there.to_str()?)
                ));
                return Some(Ways { succeeded: Some(there), failed: None });
            }
            ("exit" | "wait" | ":", []) => self.write(format!("{program}{redirections}")),
            ("exit", [status]) => {
                self.write(format!("exit {}{redirections}", status.text.parse::<u8>().ok()?));
            }
            ("" | "cd" | "exit" | "wait" | ":", _) => return None,
            (name, _) if name.contains('=') || SHELLS_OWN.split(' ').any(|own| own == name) => {
                return None;
            }
            _ => {
                let cwd = place.clone()?;
                self.pieces.push(Piece::Command(Simple { program, arguments, cwd }));
                self.write(redirections);
            }
        }
        Some(Ways::staying(place))
    }

    /// The words up to the next operator, and the redirections among them, spelled out.
    fn words(&mut self) -> Option<(Vec<Word>, String)> {
        let (mut words, mut redirections) = (Vec::new(), String::new());
        loop {
            match self.tokens.next_if(|token| !matches!(token, Token::Operator(_))) {
                Some(Token::Word(word)) => words.push(word),
                Some(Token::Redirection(descriptor, operator)) => {
                    let Token::Word(target) = self.tokens.next()? else { return None };
                    redirections += &redirection(descriptor, operator, &target)?;
                }
                _ => return Some((words, redirections)),
            }
        }
    }

    fn operator(&mut self, wanted: &[&'static str]) -> Option<&'static str> {
        let &Token::Operator(next) = self.tokens.peek()? else { return None };
        wanted.contains(&next).then(|| self.tokens.next()).map(|_| next)
    }

    fn skip_line_ends(&mut self) {
        while self.operator(&["\n"]).is_some() {}
    }

    fn write(&mut self, syntax: impl Into<String>) {
        self.pieces.push(Piece::Syntax(syntax.into()));
    }
}

fn redirection(descriptor: Option<char>, operator: &str, target: &Word) -> Option<String> {
    let (descriptor, name) = (String::from_iter(descriptor), quote(&target.text));
    match operator {
        _ if target.glob.is_some() => None,
        ">&" | "<&" => {
            let other = target.text.parse().ok().filter(char::is_ascii_digit)?;
            Some(format!(" {descriptor}{operator}{other}"))
        }
        "&>" | "&>>" => Some(format!(" {}{name} 2>&1", &operator[1..])),
        _ => Some(format!(" {descriptor}{operator}{name}")),
    }
}
