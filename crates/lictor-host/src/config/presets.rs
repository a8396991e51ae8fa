//! The built-in sets of rules, from `config/presets/`.

use figment::Figment;
use figment::error::Kind;
use figment::providers::{Format, Toml};
use lictor_policy::{Effect, Rule};
use serde::{Deserialize, Serialize};

use super::wording;

macro_rules! presets {
    ($($name:literal),*) => {
        const NAMES: &[&str] = &[$($name),*];
        const TEXTS: &[&str] = &[$(include_str!(concat!("../../config/presets/", $name, ".toml"))),*];
    };
}
presets!("crates-io", "git-push", "git-read", "npm", "pypi");

/// The rules that one everyday tool needs.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// What `policy.include` calls it.
    #[serde(skip_deserializing)]
    pub name: &'static str,
    /// Its file.
    #[serde(skip)]
    pub text: &'static str,
    /// What it allows, in a line.
    pub summary: String,
    /// What `{url}` stands for, unless the configuration says otherwise.
    urls: Vec<String>,
    /// An ending that names the same thing whether or not it is there.
    #[serde(skip_serializing)]
    optional_suffix: Option<String>,
    /// A warning for those who allow it at all of its own `urls`.
    #[serde(skip_serializing)]
    pub(super) without_urls: Option<String>,
    rules: Vec<Template>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Template {
    id: String,
    actions: Vec<String>,
    resources: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    when: Option<String>,
    /// It only prepares the real request, so it is allowed even where that one asks.
    #[serde(default)]
    preliminary: bool,
}

impl Preset {
    /// Every preset, in order of name.
    #[expect(clippy::expect_used, reason = "the files are built in, and a scenario reads each")]
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().zip(TEXTS).map(|(name, text)| {
            let read = Figment::from(Toml::string(text)).extract().expect("a built-in preset");
            Self { name, text, ..read }
        })
    }

    /// The preset of this name, or a message with the nearest one.
    pub fn named(name: &str) -> Result<Self, String> {
        let unknown = || wording::schema(&Kind::UnknownVariant(name.to_owned(), NAMES));
        let found = Self::all().find(|preset| preset.name == name);
        found.ok_or_else(|| format!("the preset {}", unknown()))
    }

    /// Its rules, each with the id `LABEL/PART`.
    pub(crate) fn rules(&self, label: &str, urls: Option<&[String]>, effect: Effect) -> Vec<Made> {
        let urls = urls.unwrap_or(&self.urls).iter().flat_map(|url| self.spellings(url));
        let urls = Vec::from_iter(urls);
        let fill = |patterns: &[String]| {
            let at = |url| patterns.iter().map(move |pattern| pattern.replace("{url}", url));
            Vec::from_iter(urls.iter().map(String::as_str).flat_map(at))
        };
        let make = |template: &Template| {
            let id = format!("{label}/{}", template.id);
            let effect = if template.preliminary { Effect::Allow } else { effect };
            let rule = Rule::new(&id, effect).actions(&template.actions);
            let rule = rule.resources(fill(&template.resources)).except(fill(&template.except));
            Made { id, effect, rule: template.when.iter().fold(rule, Rule::when) }
        };
        self.rules.iter().map(make).collect()
    }

    fn spellings(&self, url: &str) -> Vec<String> {
        let url = url.trim_end_matches("/**").trim_end_matches('/');
        let ends_in_a_name = url.matches('/').count() > 2 && !url.ends_with('*');
        match self.optional_suffix.as_deref().filter(|_| ends_in_a_name) {
            Some(suffix) => {
                let bare = url.strip_suffix(suffix).unwrap_or(url);
                vec![bare.to_owned(), format!("{bare}{suffix}")]
            }
            None => vec![url.to_owned()],
        }
    }
}

/// A rule of a preset, with what a [`Rule`] does not tell.
pub(crate) struct Made {
    pub(super) id: String,
    pub(super) effect: Effect,
    pub(crate) rule: Rule,
}
