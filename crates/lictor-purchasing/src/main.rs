//! The `lictor-purchasing` command.

use std::process::ExitCode;

use clap::Parser;
use lictor_purchasing::Settings;

/// A sample purchasing gate: a wholesaler, and kitchens whose agents buy under mandates.
#[derive(Parser)]
#[command(name = "lictor-purchasing", version, max_term_width = 100)]
struct Cli {
    #[command(flatten)]
    settings: Settings,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = lictor_purchasing::run(Cli::parse().settings).await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("lictor-purchasing: {error}");
    ExitCode::from(if error.is_misconfiguration() { 2 } else { 1 })
}
