//! A browser with no script: it keeps cookies, follows redirects, and sends a page's own forms.

use std::collections::BTreeMap;

use http::HeaderMap;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::answer::Answer;
use super::client::Client;

const MOST_REDIRECTS: usize = 5;

#[derive(Clone, Default)]
pub(crate) struct Browser {
    /// Each `Set-Cookie` line, by the cookie's name.
    pub(crate) cookies: BTreeMap<String, String>,
    pub(crate) page: String,
    pub(crate) headers: HeaderMap,
}

#[derive(Clone)]
pub(crate) struct Form {
    pub(crate) action: String,
    pub(crate) fields: BTreeMap<String, String>,
}

impl Browser {
    pub(crate) async fn visit(&mut self, client: Client, path: &str) -> Answer {
        self.fetch(client, "GET", path.into(), String::new()).await
    }

    pub(crate) async fn submit(&mut self, client: Client, form: &Form, origin: &str) -> Answer {
        let encoded = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let pairs = form.fields.iter().map(|(name, value)| format!("{name}={}", encoded(value)));
        let client = client
            .with("content-type", Some("application/x-www-form-urlencoded".into()))
            .with("origin", Some(origin.into()));
        self.fetch(client, "POST", form.action.clone(), Vec::from_iter(pairs).join("&")).await
    }

    /// The page's first form that has this button, as pressing that would send it.
    pub(crate) fn form(&self, button: &str) -> Option<Form> {
        let pattern = |text: &str| Regex::new(text).unwrap();
        let button = pattern(&format!("<button[^>]*>{}</button>", regex::escape(button)));
        let forms = pattern("(?s)<form.*?</form>");
        let form = forms
            .find_iter(&self.page)
            .map(|form| form.as_str())
            .find(|form| button.is_match(form))?;
        let tags = pattern("<input[^>]*>|<option[^>]* selected>");
        let tags = tags.find_iter(form).chain(button.find(form)).map(|tag| tag.as_str());
        let field = |tag| {
            let name = attribute(tag, "name").or_else(|| {
                let select = &form[form[..form.find(tag)?].rfind("<select")?..];
                attribute(select, "name").filter(|_| tag.starts_with("<option"))
            });
            Some((name?, attribute(tag, "value").unwrap_or_default()))
        };
        Some(Form { action: attribute(form, "action")?, fields: tags.filter_map(field).collect() })
    }

    /// What a reader sees of the page, with each run of white space as one space.
    pub(crate) fn text(&self) -> String {
        let inline =
            Regex::new("</?(a|b|bdi|code|mark)( [^>]*)?>").unwrap().replace_all(&self.page, "");
        let text = Regex::new("<[^>]*>").unwrap().replace_all(&inline, " ");
        Vec::from_iter(unescaped(&text).split_whitespace()).join(" ")
    }

    async fn fetch(
        &mut self,
        client: Client,
        mut method: &str,
        mut path: String,
        mut body: String,
    ) -> Answer {
        for _ in 0..MOST_REDIRECTS {
            let pairs = self.cookies.values().filter_map(|line| line.split(';').next());
            let client = client.clone().with("cookie", Some(Vec::from_iter(pairs).join("; ")));
            let exchange = client.open(client.connect().await, method, &path, body).await;
            self.headers = exchange.response.headers().clone();
            for line in self.headers.get_all("set-cookie") {
                let line = line.to_str().unwrap();
                self.cookies.insert(line.split('=').next().unwrap().into(), line.into());
            }
            let answer = exchange.answer().await;
            let Some(next) = self.headers.get("location") else {
                self.page = answer.text.clone();
                return answer;
            };
            (method, path, body) = ("GET", next.to_str().unwrap().into(), String::new());
        }
        panic!("the console redirects without end");
    }
}

fn attribute(tag: &str, name: &str) -> Option<String> {
    let (_, rest) = tag.split('>').next()?.split_once(&format!(" {name}=\""))?;
    Some(unescaped(rest.split('"').next()?))
}

fn unescaped(html: &str) -> String {
    html.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
