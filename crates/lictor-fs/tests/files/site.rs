//! A workspace with room around it, and a host that guards it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use lictor_core::{Error, ErrorKind, Refusal};
use lictor_fs::{FileRequest, FileResponse, Files, Workspace};
use lictor_layers::{Answer, Guarded, Kernel, Options, Stack};
use lictor_policy::{Caller, Policy, Rule};
use serde_json::Value;
use tempfile::TempDir;

/// A temporary directory that holds the workspace `ws`, so `../name` is outside it.
pub(crate) struct Site(TempDir);

impl Site {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        fs::create_dir(site.root()).unwrap();
        files.iter().for_each(|(path, content)| site.put(path, content));
        site
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.0.path().join("ws")
    }

    pub(crate) fn at(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub(crate) fn absolute(&self, path: &str) -> String {
        self.at(path).to_str().unwrap().to_owned()
    }

    pub(crate) fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), content).unwrap();
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        symlink(target, self.at(path)).unwrap();
    }

    pub(crate) fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.at(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub(crate) fn text(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        fs::symlink_metadata(self.at(path)).is_ok()
    }

    pub(crate) fn names(&self, path: &str) -> Vec<String> {
        let entries = fs::read_dir(self.at(path)).unwrap();
        let mut names = Vec::from_iter(entries.map(|it| it.unwrap().file_name()));
        names.sort();
        names.into_iter().map(|name| name.into_string().unwrap()).collect()
    }

    pub(crate) fn workspace(&self) -> Workspace {
        Workspace::open(self.root()).unwrap()
    }

    /// A host that allows everything but what `rules` deny or ask for.
    pub(crate) async fn host(&self, rules: impl IntoIterator<Item = Rule>) -> Host {
        let rules = rules.into_iter().chain([allow("fs:*", "**")]);
        Host::start(self.workspace(), rules, |stack| stack).await
    }

    /// A host that allows only what `rules` do.
    pub(crate) async fn strict_host(&self, rules: impl IntoIterator<Item = Rule>) -> Host {
        Host::start(self.workspace(), rules, |stack| stack).await
    }
}

pub(crate) struct Host {
    pub(crate) kernel: Kernel,
    pub(crate) files: Guarded<Files>,
    _state: TempDir,
}

impl Host {
    pub(crate) async fn start(
        workspace: Workspace,
        rules: impl IntoIterator<Item = Rule>,
        configure: impl FnOnce(Stack<Files>) -> Stack<Files>,
    ) -> Self {
        let state = tempfile::tempdir().unwrap();
        let store = lictor_store::sqlite::open(state.path()).unwrap();
        let policy = rules.into_iter().fold(Policy::builder(), |policy, rule| policy.rule(rule));
        let kernel = Kernel::builder(store, policy.build().unwrap()).start().await.unwrap();
        Self { files: workspace.guard_with(&kernel, configure), kernel, _state: state }
    }

    pub(crate) async fn allowing_all(workspace: Workspace) -> Self {
        Self::start(workspace, [allow("fs:*", "**")], |stack| stack).await
    }

    pub(crate) async fn send(
        &self,
        request: FileRequest,
        options: Options,
    ) -> Result<Answer<FileResponse>, Error> {
        self.files.bind(Caller::new("coder")).send(request, options).await
    }

    async fn call(&self, request: FileRequest) -> Result<Answer<FileResponse>, Error> {
        self.send(request, Options::new().approval_wait(Duration::ZERO)).await
    }

    /// The `result` of a call that must complete.
    pub(crate) async fn result(&self, request: FileRequest) -> Value {
        serde_json::to_value(self.call(request).await.unwrap().response).unwrap()
    }

    /// The code of a refusal or a failure, or else the call's status.
    pub(crate) async fn code(&self, request: FileRequest) -> String {
        code_of(&self.call(request).await)
    }

    pub(crate) async fn refusal(&self, request: FileRequest) -> Refusal {
        self.call(request).await.unwrap_err().refusal().unwrap().clone()
    }

    pub(crate) async fn listed(&self, path: &str) -> Vec<String> {
        column(&self.result(FileRequest::list(path)).await["entries"], "name")
    }

    /// The path of each match.
    pub(crate) async fn found(&self, pattern: &str, path: &str) -> Vec<String> {
        column(&self.result(FileRequest::search(pattern, path)).await["matches"], "path")
    }

    /// Every page of a file, by following `next_offset`.
    pub(crate) async fn pages(&self, path: &str, limit: u64) -> Vec<Value> {
        let (mut pages, mut next) = (Vec::new(), Some(0));
        while let Some(offset) = next {
            let page = self.result(FileRequest::read_page(path, offset, Some(limit))).await;
            next = page["next_offset"].as_u64();
            assert_eq!(page["truncated"], next.is_some());
            assert!(next.is_none_or(|next| next > offset), "a page must make progress");
            pages.push(page);
        }
        pages
    }
}

pub(crate) fn code_of<T>(outcome: &Result<T, Error>) -> String {
    match outcome.as_ref().map_err(Error::kind) {
        Ok(_) => "completed".into(),
        Err(ErrorKind::Refused(refusal)) => refusal.code.to_string(),
        Err(ErrorKind::Failed(failure)) => failure.code.clone(),
        Err(other) => other.status().into(),
    }
}

pub(crate) fn column(rows: &Value, field: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

pub(crate) fn allow(action: &str, pattern: &str) -> Rule {
    Rule::allow(id("allow", action, pattern)).actions([action]).resources([pattern])
}

pub(crate) fn ask(action: &str, pattern: &str) -> Rule {
    Rule::ask(id("ask", action, pattern)).actions([action]).resources([pattern])
}

pub(crate) fn deny(action: &str, pattern: &str) -> Rule {
    Rule::deny(id("deny", action, pattern)).actions([action]).resources([pattern])
}

fn id(effect: &str, action: &str, pattern: &str) -> String {
    format!("{effect}-{action}-{pattern}").replace(|it: char| !it.is_ascii_alphanumeric(), "-")
}

pub(crate) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
