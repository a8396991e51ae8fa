//! Plain changes, which tests vary field by field.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use lictor_core::journal::Payload;
use lictor_core::store::{
    Admission, Closing, Credit, Ending, Opening, Parking, Refused, Resolution, Subject, Verdict,
};
use lictor_core::{
    Action, Ask, CallId, Cost, Digest, EffectKind, Hold, Refusal, RefusalCode, Unit,
};
use serde_json::json;

pub(crate) const MINUTE: Duration = Duration::from_mins(1);
pub(crate) const HOUR: Duration = Duration::from_hours(1);

/// A new call to a tool, with an irreversible effect. Those with the same `request` are identical.
pub(crate) fn call(request: &str) -> Subject {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    Subject {
        run: None,
        mandates: Vec::new(),
        id: CallId::from_row(NEXT.fetch_add(1, Ordering::Relaxed)),
        parent_id: None,
        agent: "coder".into(),
        tool: Some("write_file".into()),
        action: Some(Action::FS_WRITE),
        effect: EffectKind::Irreversible,
        key: None,
        fingerprint: Digest::of(request),
        digest: Digest::of(format!("{request}, resolved")),
        policy: Digest::of("policy"),
        resumed: false,
    }
}

pub(crate) fn keyed(request: &str, key: &str) -> Subject {
    Subject { key: Some(Digest::of(key)), ..call(request) }
}

pub(crate) fn text(text: &str) -> Payload {
    Payload::seal(&json!({"text": text}))
}

pub(crate) fn usd(amount: i64) -> Cost {
    Cost { unit: Unit::USD, amount: amount.into() }
}

/// Part of a budget of 100 that never resets.
pub(crate) fn hold(budget: &str, amount: i64) -> Hold {
    let (budget, scope) = (budget.into(), "host".into());
    Hold {
        budget,
        scope,
        window: None,
        limit: 100.into(),
        cost: usd(amount),
        is_exact: false,
        warn_at: None,
    }
}

pub(crate) fn opening(subject: &Subject) -> Opening {
    let (subject, payload) = (subject.clone(), text("request"));
    Opening { subject, rule: "writes".into(), grants: Vec::new(), holds: Vec::new(), payload }
}

pub(crate) fn costing(subject: &Subject, amount: i64) -> Opening {
    Opening { holds: vec![hold("spend", amount)], ..opening(subject) }
}

pub(crate) fn ask(rule: &str) -> Ask {
    let (rule, rule_hash) = (rule.to_owned(), Digest::of(rule));
    Ask { rememberable: true, ..Ask::new(rule, rule_hash) }
}

pub(crate) fn parking(subject: &Subject) -> Parking {
    Parking {
        subject: subject.clone(),
        asks: vec![ask("review")],
        holds: Vec::new(),
        expire_after: HOUR,
        most_waiting: 1000,
        payload: text("request"),
    }
}

pub(crate) fn parking_with(subject: &Subject, amount: i64) -> Parking {
    Parking { holds: vec![hold("spend", amount)], ..parking(subject) }
}

pub(crate) fn closing(call: CallId, ending: Ending) -> Closing {
    Closing { call, ending, costs: Vec::new(), payload: text("outcome") }
}

pub(crate) fn charging(call: CallId, amount: i64) -> Closing {
    Closing { costs: vec![usd(amount)], ..closing(call, Ending::Completed) }
}

pub(crate) fn credit(call: CallId, amount: i64) -> Credit {
    Credit { call, cost: usd(amount), payload: text("refund") }
}

pub(crate) fn refused(subject: &Subject) -> Refused {
    let (subject, code) = (subject.clone(), RefusalCode::PermissionDenied);
    Refused { subject, code, rule: Some("never".into()), payload: text("refusal") }
}

pub(crate) fn yes(subject: &Subject) -> Verdict {
    Verdict {
        authentication: Default::default(),
        proof: None,
        call: subject.id,
        digest: subject.digest,
        person: "ann".into(),
        approve: true,
        rules: vec!["review".into()],
        reason: None,
        remember: Vec::new(),
    }
}

pub(crate) fn no(subject: &Subject) -> Verdict {
    Verdict { approve: false, reason: Some("not today".into()), ..yes(subject) }
}

pub(crate) fn resolution(call: CallId, happened: bool) -> Resolution {
    Resolution { call, person: Some("ann".into()), happened, payload: text("finding") }
}

pub(crate) fn refusal(admission: Admission) -> Refusal {
    match admission {
        Admission::Refused(refusal) => refusal,
        other => panic!("it was not refused: {other:?}"),
    }
}
