//! Runs the specification against the binary that Cargo has just built.
//!
//! To Cargo this is one test, called `features`. A filter that starts with `@` is a tag expression.

use std::env;
use std::process::ExitCode;

use lictor_accept::Settings;

const NAME: &str = "features";
/// The test harness's options that take the next argument as their value.
const TAKE_A_VALUE: [&str; 7] =
    ["--color", "--format", "--logfile", "--shuffle-seed", "--skip", "--test-threads", "-Z"];

#[derive(Default)]
struct Arguments {
    flags: Vec<String>,
    filters: Vec<String>,
    skips: Vec<String>,
}

impl Arguments {
    fn read() -> Self {
        let (mut read, mut words) = (Self::default(), env::args().skip(1));
        while let Some(word) = words.next() {
            match word.as_str() {
                "--skip" => read.skips.extend(words.next()),
                _ if TAKE_A_VALUE.contains(&word.as_str()) => drop(words.next()),
                _ if word.starts_with("--skip=") => read.skips.push(word["--skip=".len()..].into()),
                _ if word.starts_with('-') => read.flags.push(word),
                _ => read.filters.push(word),
            }
        }
        read
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    fn tags(&self) -> Option<String> {
        let tags = self.filters.iter().filter(|filter| filter.starts_with('@'));
        tags.map(|tags| format!("({tags})")).reduce(|all, next| format!("{all} or {next}"))
    }

    fn select_this_test(&self) -> bool {
        let names_it = |filter: &String| {
            if self.has("--exact") { filter == NAME } else { NAME.contains(filter) }
        };
        let is_wanted =
            self.filters.is_empty() || self.filters.iter().any(names_it) || self.tags().is_some();
        is_wanted && !self.has("--ignored") && !self.skips.iter().any(names_it)
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::read();
    if !arguments.select_this_test() {
        return ExitCode::SUCCESS;
    }
    if arguments.has("--list") {
        println!("{NAME}: test");
        return ExitCode::SUCCESS;
    }
    let binary = env!("CARGO_BIN_EXE_lictor").into();
    let settings = Settings { binary, tags: arguments.tags(), ..Settings::default() };
    match lictor_accept::run(settings).await {
        Ok(summary) if summary.failed.is_empty() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
