//! A workspace, a configuration beside it, and a provider that says what it is told to.

use std::collections::VecDeque;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::{Json, Router};
use lictor_agent::evaluator::{Bench, Judgement, Submission, Verdict};
use lictor_host::config::{Config, Source, Surroundings};
use lictor_layers::Kernel;
use lictor_model::Models;
use lictor_policy::Caller;
use lictor_sandbox::{Bubblewrap, Landlock, Provider};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const SECRET: &str = "made-up-secret-0123456789";
pub(crate) const ALL_FILES: &str =
    "[[rules]]\nid = 'files'\neffect = 'allow'\nactions = ['fs:*']\nresources = ['**']\n";

pub(crate) struct Site {
    pub(crate) base: PathBuf,
    pub(crate) provider: &'static str,
    pub(crate) rules: String,
    pub(crate) script: Arc<Mutex<Script>>,
    _directory: TempDir,
}

#[derive(Default)]
pub(crate) struct Script {
    /// Each reply's text, and why it ended.
    pub(crate) replies: VecDeque<(&'static str, &'static str)>,
    pub(crate) received: Vec<Value>,
}

pub(crate) struct Open {
    pub(crate) config: Config,
    pub(crate) bench: Bench,
}

/// A site for each provider that works here. One that does not is named, and fails under CI.
pub(crate) async fn sites() -> Vec<Site> {
    let mut sites = Vec::new();
    for provider in [&Bubblewrap as &'static dyn Provider, &Landlock] {
        let site = Site { provider: provider.name(), ..Site::new() };
        match provider.probe().await {
            Ok(_) => sites.push(site),
            Err(why) if std::env::var("CI").is_ok_and(|ci| ci == "true") => panic!("{why}"),
            Err(why) => eprintln!("skipped under {}: {why}", provider.name()),
        }
    }
    sites
}

impl Site {
    pub(crate) fn new() -> Self {
        lictor_sandbox::launcher::use_program(env!("CARGO_BIN_EXE_lictor"));
        let directory = TempDir::new().unwrap();
        let base = directory.path().canonicalize().unwrap();
        fs::create_dir(base.join("work")).unwrap();
        let (rules, script) = (ALL_FILES.into(), Arc::default());
        Self { base, provider: "auto", rules, script, _directory: directory }
    }

    /// A text that starts with `#!` is made executable. `{base}` stands for the site's directory.
    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.base.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text.replace("{base}", self.base.to_str().unwrap())).unwrap();
        let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.base.join(path)).unwrap()
    }

    pub(crate) fn link(&self, path: &str, target: &str) {
        let target = target.replace("{base}", self.base.to_str().unwrap());
        std::os::unix::fs::symlink(target, self.base.join(path)).unwrap();
    }

    pub(crate) fn load(&self, toml: &str) -> Result<Config, String> {
        let head = "workspace.root = 'work'\nstore.dir = 'state'\nagents.coder = {}";
        let Self { provider, rules, .. } = self;
        self.write(
            "lictor.toml",
            &format!("{head}\nsandbox.provider = '{provider}'\n{toml}\n{rules}"),
        );
        let variables = [("HOME".into(), self.base.join("home").into())].into();
        let surroundings =
            Surroundings { directory: self.base.clone(), variables, executable: None };
        let source = Source { file: Some("lictor.toml".into()), listen: None };
        Config::load_in(&source, &surroundings).map_err(|error| error.to_string())
    }

    pub(crate) async fn open(&self, toml: &str) -> Open {
        let config = self.load(toml).unwrap();
        let store = lictor_store::sqlite::open(&config.state_dir).unwrap();
        let kernel = Kernel::builder(store, config.policy()).start().await.unwrap();
        kernel.secrets().hide("test", SECRET.as_bytes());
        let client = lictor_http::Client::builder().build().unwrap();
        let models = Models::new(client, config.seats.clone()).guard(&kernel);
        Open { bench: config.bench(&kernel, &models), config }
    }

    /// What the evaluator with these keys makes of the workspace.
    pub(crate) async fn judge(&self, keys: &str) -> Judgement {
        self.open(&format!("[evaluators.e]\n{keys}")).await.judge("claim-1").await
    }

    /// Starts the provider, and gives the table of its seat, `wise`.
    pub(crate) async fn seat(&self) -> String {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let router = Router::new().fallback(answer).with_state(Arc::clone(&self.script));
        tokio::spawn(async { axum::serve(listener, router).await });
        format!("[seats.wise]\napi = 'openai'\nmodel = 'm'\nbase_url = 'http://{address}/v1'\n")
    }

    pub(crate) fn will_say(&self, text: &'static str) {
        self.script.lock().unwrap().replies.push_back((text, "stop"));
    }

    pub(crate) fn prompts(&self) -> Vec<Value> {
        self.script.lock().unwrap().received.clone()
    }
}

impl Open {
    pub(crate) async fn judge(&self, key: &str) -> Judgement {
        let (caller, key) = (Caller::new("coder").in_run("r1"), key.into());
        let claim = Submission { caller, key, task: "Add".into(), summary: "It adds".into() };
        let plan = Arc::clone(&self.config.evaluation.evaluators["e"]);
        self.bench.evaluator(plan).judge(&claim).await
    }

    pub(crate) async fn records(&self, kind: &str) -> Vec<Value> {
        let lines = self.bench.kernel.desk().journal(0).await.unwrap();
        let records = lines.iter().map(|line| line.parse::<Value>().unwrap());
        records.filter(|record| record["kind"] == kind).collect()
    }
}

async fn answer(State(script): State<Arc<Mutex<Script>>>, Json(asked): Json<Value>) -> Json<Value> {
    let mut script = script.lock().unwrap();
    script.received.push(asked);
    let (text, end) = script.replies.pop_front().unwrap();
    let choice = json!({"message": {"role": "assistant", "content": text}, "finish_reason": end});
    Json(json!({"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}))
}

#[track_caller]
pub(crate) fn expect(judgement: &Judgement, verdict: Verdict, words: &str) {
    let is_right = judgement.verdict == verdict && judgement.reason.contains(words);
    assert!(is_right, "expected {verdict:?} with {words:?}, and got {judgement:?}");
}
