//! A host and a port, and patterns over them.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr};

use url::Host;

use super::segments::{Segment, Segments};
use crate::address::class;
use crate::normal_url::{is_label, is_normal_name, normalise_host};

/// Where a request goes.
pub(crate) struct Endpoint<'a> {
    host: HostName<'a>,
    port: u16,
}

impl<'a> Endpoint<'a> {
    pub(super) fn read(text: &'a str, default_port: Option<u16>) -> Option<Self> {
        let (host, port) = split_port(text);
        let port = port.map_or(default_port, |port| port.parse().ok())?;
        Some(Self { host: HostName::read(host)?, port })
    }

    pub(super) fn is_private(&self) -> bool {
        self.host.is_private()
    }

    /// The host backwards, so that the hosts under one domain share a prefix.
    pub(super) fn key(&self) -> impl Iterator<Item = u8> {
        self.host.text.bytes().rev()
    }
}

/// A host in normal form.
struct HostName<'a> {
    text: Cow<'a, str>,
    address: Option<IpAddr>,
}

impl<'a> HostName<'a> {
    fn read(text: &'a str) -> Option<Self> {
        if is_normal_name(text) {
            return Some(Self { text: text.into(), address: None });
        }
        if let Ok(address) = text.parse::<Ipv4Addr>() {
            return Some(Self { text: text.into(), address: Some(address.into()) });
        }
        HostName::normalise(text)
    }

    fn normalise(text: &str) -> Option<Self> {
        let host = normalise_host(text).ok()?;
        let address = match host {
            Host::Domain(_) => None,
            Host::Ipv4(address) => Some(address.into()),
            Host::Ipv6(address) => Some(address.into()),
        };
        Some(Self { text: host.to_string().into(), address })
    }

    fn is_private(&self) -> bool {
        self.address.map_or_else(|| is_localhost(&self.text), |ip| !class(ip).is_public())
    }
}

pub(super) struct EndpointPattern {
    host: HostPattern,
    /// `None` matches any port.
    port: Option<u16>,
}

enum HostPattern {
    Any,
    Exact(HostName<'static>),
    /// Names, such as `*.example.com`. `suffix` is what follows the last wildcard.
    Names {
        labels: Segments,
        suffix: String,
    },
    /// IPv4 addresses, such as `10.0.*.*`.
    Addresses {
        octets: Segments,
        lowest: Ipv4Addr,
        highest: Ipv4Addr,
    },
}

impl EndpointPattern {
    pub(super) fn parse(text: &str, default_port: Option<u16>) -> Result<Self, String> {
        if text.contains('/') {
            return Err(
                "has a scheme or a path; write host:port, as in \"db.internal:5432\"".into()
            );
        }
        let (host, port) = split_port(text);
        let host = HostPattern::parse(host)?;
        let port = match port {
            Some("*") => None,
            Some(digits) => {
                let port = digits.parse().ok().filter(|port| *port != 0);
                Some(port.ok_or("has a bad port; write a number from 1 to 65535, or *")?)
            }
            None => Some(default_port.ok_or("has no port; add one, or \":*\" for any")?),
        };
        Ok(Self { host, port })
    }

    pub(super) fn matches(&self, endpoint: &Endpoint<'_>) -> bool {
        self.port.is_none_or(|port| port == endpoint.port) && self.host.matches(&endpoint.host)
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        use HostPattern::{Addresses, Any, Exact, Names};
        (self.port.is_none() || self.port == other.port)
            && match (&self.host, &other.host) {
                (Any, _) => true,
                (wide, Exact(host)) => wide.matches(host),
                (Names { labels: wide, .. }, Names { labels: narrow, .. })
                | (Addresses { octets: wide, .. }, Addresses { octets: narrow, .. }) => {
                    wide.covers(narrow)
                }
                _ => false,
            }
    }

    /// What the key of every endpoint that matches starts with.
    pub(super) fn key(&self) -> Vec<u8> {
        match &self.host {
            HostPattern::Any | HostPattern::Addresses { .. } => Vec::new(),
            HostPattern::Exact(host) => host.text.bytes().rev().collect(),
            HostPattern::Names { suffix, .. } => {
                suffix.trim_start_matches('.').bytes().rev().collect()
            }
        }
    }

    pub(super) fn has_one_host(&self) -> bool {
        matches!(self.host, HostPattern::Exact(_))
    }

    pub(super) fn has_any_host(&self) -> bool {
        matches!(self.host, HostPattern::Any)
    }

    pub(super) fn is_loopback(&self) -> bool {
        match &self.host {
            HostPattern::Any => false,
            // Not `class`: a loopback address inside a NAT64 or 6to4 one would leave the machine.
            HostPattern::Exact(host) => {
                host.address.map_or_else(|| is_localhost(&host.text), |ip| ip.is_loopback())
            }
            HostPattern::Names { suffix, .. } => suffix.ends_with(".localhost"),
            HostPattern::Addresses { lowest, .. } => lowest.is_loopback(),
        }
    }

    pub(super) fn spells_out_private(&self) -> bool {
        match &self.host {
            HostPattern::Exact(host) => host.is_private(),
            HostPattern::Names { .. } => self.is_loopback(),
            HostPattern::Any | HostPattern::Addresses { .. } => false,
        }
    }

    pub(super) fn is_private_range(&self) -> bool {
        let HostPattern::Addresses { lowest, highest, .. } = self.host else { return false };
        !class(lowest.into()).is_public() && class(lowest.into()) == class(highest.into())
    }
}

impl HostPattern {
    fn parse(text: &str) -> Result<Self, String> {
        const BAD_HOST: &str = "has a bad host; write a name, an IPv4 address, or IPv6 in brackets";
        if !text.contains('*') {
            return Ok(Self::Exact(HostName::normalise(text).ok_or(BAD_HOST)?));
        }
        if text == "*" || text == "**" {
            return Ok(Self::Any);
        }
        let fill = |octet| text.split('.').map(move |part| if part == "*" { octet } else { part });
        let address = |octet| fill(octet).collect::<Vec<_>>().join(".").parse();
        if let (Ok(lowest), Ok(highest)) = (address("0"), address("255")) {
            let octets = text.split('.').map(Segment::starred).collect::<Result<_, _>>()?;
            return Ok(Self::Addresses { octets, lowest, highest });
        }
        let labels = text.strip_suffix('.').unwrap_or(text).split('.').map(normalise_label);
        let name = labels.collect::<Option<Vec<_>>>().ok_or(BAD_HOST)?.join(".");
        let suffix = name.rsplit('*').next().unwrap_or_default().to_owned();
        if !suffix.contains('.') || !is_normal_name(&name.replace('*', "x")) {
            return Err("has a wildcard that no host fits; write it as in \"*.example.com\" or \
                \"10.0.*.*\", and start a path with /"
                .into());
        }
        // A leading `*` reaches any depth, so that no deeper name slips past a deny rule.
        let deeper = name.starts_with("*.").then_some(Ok(Segment::Many));
        let labels = deeper.into_iter().chain(name.split('.').map(Segment::starred));
        Ok(Self::Names { labels: labels.collect::<Result<_, _>>()?, suffix })
    }

    fn matches(&self, host: &HostName<'_>) -> bool {
        match (self, host.address) {
            (Self::Any, _) => true,
            (Self::Exact(exact), _) => exact.text == host.text,
            (Self::Names { labels, .. }, None)
            | (Self::Addresses { octets: labels, .. }, Some(IpAddr::V4(_))) => {
                labels.matches(host.text.split('.'))
            }
            _ => false,
        }
    }
}

fn normalise_label(label: &str) -> Option<String> {
    if label.contains('*') {
        let label = label.to_ascii_lowercase();
        return is_label(&label.replace('*', "x")).then_some(label);
    }
    // With a label after it, a number is not taken for an address.
    let name = normalise_host(&format!("{label}.x")).ok()?.to_string();
    name.strip_suffix(".x").map(str::to_owned)
}

fn is_localhost(name: &str) -> bool {
    name == "localhost" || name.ends_with(".localhost")
}

fn split_port(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, Some(port)),
        _ => (text, None),
    }
}
