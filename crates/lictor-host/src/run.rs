//! `lictor run`: an operator's own command, confined as an agent, with the proxy as its way out.

mod environment;
mod network;
mod notices;
mod signals;
mod terminal;
mod voice;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lictor_core::{Error, ErrorKind, RefusalCode};
use lictor_layers::parts::Insides;
use lictor_process::{Launch, Output, Running, launch};
use tracing::Level;
use tracing::level_filters::LevelFilter;

pub(crate) use self::network::Network;
use self::notices::Notices;
use self::signals::Signals;
use self::terminal::Terminal;
use self::voice::Voice;
use self::watch::Watch;
use crate::HostError;
use crate::authoring::{Filter, sum_up_refusals};
use crate::config::{Config, Source, Surroundings, disk};
use crate::evidence::Keeper;
use crate::server::RunHost;

const LONGEST: Duration = Duration::from_hours(3650 * 24);

/// What an operator has asked to run.
#[derive(Debug)]
pub struct Order {
    /// The agent whose rules confine it.
    pub agent: String,
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// Each is `NAME`, to pass the operator's variable on, or `NAME=VALUE`.
    pub env: Vec<String>,
    /// How long it may run.
    pub time: Duration,
}

/// Reads [`Order::time`] as a person gives it.
pub fn time_limit(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok();
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or("write a time above 0 and up to ten years, such as 90s or 8h")
}

/// One run under way.
struct Run {
    order: Order,
    config: Config,
    surroundings: Surroundings,
    instance: Arc<RunHost>,
    voice: Voice,
}

impl Order {
    /// Runs the command on this process's standard streams, and gives the status to exit with.
    pub async fn carry_out(self, source: Source, mut config: Config) -> Result<u8, HostError> {
        let (surroundings, voice) = (Surroundings::of_process()?, Voice::default());
        environment::refuse_a_mandate(&surroundings)?;
        let (watch, named) = (Watch::begin(&config), source.file.is_some());
        Network::look_ahead(&config);
        quieten(&mut config, &surroundings);
        let instance = RunHost::start(source, &config, &self.agent, voice.clone()).await?;
        let kernel = &instance.host.kernel;
        let filter = Filter {
            agent: Some(self.agent.clone()),
            run: Some(instance.pass.run.clone()),
            after: Insides(kernel).store().head(),
            since: None,
        };
        let notices = Notices::new(&instance, config.file.as_deref().filter(|_| named), &voice);
        let run = Run { order: self, config, surroundings, instance: Arc::clone(&instance), voice };

        let (mut signals, checkpoints) = (Signals::catch()?, Keeper::start(instance.host.clone()));
        let status = tokio::select! {
            biased;
            status = run.see_through(&mut signals) => status,
            never = watch.follow(&instance, &run.voice) => match never {},
            never = notices.follow() => match never {},
        };
        let is_whole = tokio::select! {
            is_whole = kernel.drain(run.config.drain) => is_whole,
            () = signals.impatience() => false,
        };
        if !is_whole {
            run.voice.say("stopping with calls still open; their outcomes will be unknown");
        }
        notices.look().await;
        match sum_up_refusals(kernel, &filter).await {
            Ok(summary) => summary.iter().for_each(|summary| run.voice.show(summary)),
            Err(error) => run.voice.say(format!("what was refused cannot be read: {error}")),
        }
        checkpoints.finish().await;
        instance.shut_down().await;
        status
    }
}

impl Run {
    async fn see_through(&self, signals: &mut Signals) -> Result<u8, HostError> {
        let RunHost { host, caller, pass, .. } = &*self.instance;
        let network = Network::open(&self.config).await?;
        let mut extras = network.extras(host, caller, &pass.token)?;
        environment::add(&mut extras.env, self)?;
        let (terminal, stdio) = Terminal::open(&self.voice)
            .map_err(|why| HostError::System(format!("cannot open a terminal: {why}")))?;
        let mut wanted = Launch::new(self.order.argv.clone(), stdio);
        (wanted.extras, wanted.time) = (extras, self.order.time);
        (wanted.cwd, wanted.path) = (self.directory(), self.path());

        let commands = host.current().sandbox.guard(&host.kernel).bind(caller.clone());
        let mut running = match launch(commands, wanted).await {
            Ok(running) => running,
            Err(error) => return Ok(self.explain_failure(&error)),
        };
        self.introduce(&running, &network);
        let routes = Arc::clone(&self.instance).open_routes();
        let serving = network.serve(running.listeners.pop(), host.clone(), caller.clone(), routes);
        let outcome = {
            let _serving = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(serving));
            signals.attend(&running, terminal, &self.voice).await
        };
        Ok(match outcome {
            Ok(output) => self.explain_end(&output),
            Err(error) => self.explain_failure(&error),
        })
    }

    /// The operator's directory, if that is in the workspace.
    fn directory(&self) -> Option<String> {
        let here = disk::real(&self.surroundings.directory);
        let within = here.strip_prefix(&self.config.workspace).ok()?;
        Some(within.to_string_lossy().into_owned()).filter(|within| !within.is_empty())
    }

    fn path(&self) -> Vec<PathBuf> {
        let path = self.surroundings.variables.get(std::ffi::OsStr::new("PATH"));
        path.into_iter().flat_map(std::env::split_paths).filter(|one| one.is_absolute()).collect()
    }

    fn introduce(&self, running: &Running, network: &Network) {
        network.caveat(&running.provider).iter().for_each(|caveat| self.voice.say(caveat));
        if let Some(hidden) = &running.passed_over {
            let hidden = hidden.display();
            self.voice.say(format!("{hidden} needs sandbox.read, so another of that name runs"));
        }
        match &running.warnings[..] {
            _ if matches!(network, Network::Shared(..)) => {}
            [] => {}
            [only] => self.voice.say(only),
            [first, rest @ ..] => {
                self.voice.say(format!("{first}; `lictor doctor` lists {} more", rest.len()));
            }
        }
    }

    /// A command that was cut short never counts as a success.
    fn explain_end(&self, output: &Output) -> u8 {
        let late =
            || format!("It ran past --timeout {}.", humantime::format_duration(self.order.time));
        let why = output.message.clone().or_else(|| output.timed_out.then(late));
        why.iter().for_each(|why| self.voice.say(format!("the command was ended. {why}")));
        u8::try_from(output.exit_code).unwrap_or(u8::MAX).max(why.is_some().into())
    }

    fn explain_failure(&self, error: &Error) -> u8 {
        let (code, message) = match error.kind() {
            ErrorKind::Refused(refusal) => (refusal.code.as_str(), refusal.message.clone()),
            ErrorKind::Failed(failure) => (failure.code.as_str(), failure.message.clone()),
            other => (other.status(), error.to_string()),
        };
        self.voice.say(format!("{code}: {message}"));
        match code {
            "not_found" => 127,
            "not_executable" => 126,
            usage if usage == RefusalCode::InvalidArguments.as_str() => 2,
            _ => 1,
        }
    }
}

/// Standard error is the command's too, so only warnings are logged unless more was asked for.
fn quieten(config: &mut Config, surroundings: &Surroundings) {
    let filter = &mut config.telemetry.log_filter;
    let logs = |level| filter.would_enable("lictor", &level);
    let is_asked_for = surroundings.variables.contains_key(std::ffi::OsStr::new("LICTOR_LOG"));
    if logs(Level::INFO) && !logs(Level::DEBUG) && !is_asked_for {
        let lowered = filter.iter().map(|(target, level)| (target, level.min(LevelFilter::WARN)));
        let lowered = tracing_subscriber::filter::Targets::from_iter(lowered);
        *filter = lowered.with_default(LevelFilter::WARN);
    }
}
