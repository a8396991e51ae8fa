//! What people, and a call's own agent, do about a call that waits.

use lictor_core::journal::{Kind, Payload, Record};
use lictor_core::store::{Conflict, GrantTerms, Verdict};
use lictor_core::{Approval, Call, CallId, CallState, Grant, GrantId, Refusal, RefusalCode};
use serde_json::json;

use super::{Books, Result, Row, about};

impl Books<'_> {
    pub(crate) fn decide(&mut self, verdict: &Verdict) -> Result<Result<Call, Conflict>> {
        let Some(mut row) = self.current(verdict.call)? else { return Ok(Err(Conflict::NotFound)) };
        if row.call.digest != verdict.digest {
            let why = "that is not this call's digest; look at the call again, then decide";
            return Ok(Err(Conflict::State(why.into())));
        }
        if is_repeat(&row.call, verdict) {
            return Ok(Ok(row.call));
        }
        if row.call.state != CallState::Parked {
            return Ok(Err(Conflict::State(row.call.why_not_waiting())));
        }

        let record = Record {
            person: Some(&verdict.person),
            authentication: Some(verdict.authentication),
            decision: Some(if verdict.approve { "approve" } else { "deny" }),
            rule: verdict.rules.first().map(String::as_str),
            ..about(Kind::Decided, &row.call)
        };
        let mut fields = json!({"rules": verdict.rules, "reason": verdict.reason});
        verdict.proof.iter().for_each(|proof| fields["proof"] = proof.clone());
        self.append(record, Some(&Payload::seal(&fields)))?;
        if verdict.approve {
            self.approve(&mut row, verdict)?;
        } else {
            let reason = verdict.reason.as_ref().map_or(".".into(), |why| format!(": {why}"));
            let message = format!("{} denied this call{reason}", verdict.person);
            let mut refusal = Refusal::new(RefusalCode::ApprovalDenied, message);
            refusal.rule = verdict.rules.first().cloned();
            self.turn_down(&mut row, &refusal)?;
        }
        Ok(Ok(row.call))
    }

    pub(crate) fn withdraw(&mut self, id: CallId) -> Result<Result<Call, Conflict>> {
        let Some(mut row) = self.current(id)? else { return Ok(Err(Conflict::NotFound)) };
        if row.call.state.is_waiting() || row.call.state == CallState::NeedsInput {
            row.call.undelivered &= row.is_open();
            let refusal = Refusal::new(RefusalCode::Withdrawn, "Its agent withdrew this call.");
            self.stop_waiting(&mut row, &refusal)?;
        } else if !is_refused_as(&row.call, RefusalCode::Withdrawn) {
            let why = format!("call {id} is not waiting, so it cannot be withdrawn");
            return Ok(Err(Conflict::State(why)));
        }
        self.with_outcome(row).map(Ok)
    }

    pub(crate) fn revoke(&mut self, id: GrantId, person: &str) -> Result<Result<Grant, Conflict>> {
        let Some(grant) = self.tables.grant(id)? else { return Ok(Err(Conflict::NotFound)) };
        self.tables.drop_grant(id)?;
        self.note_revoked(id)?;
        let record = Record { person: Some(person), ..about_grant(Kind::Revoked, &grant) };
        self.append(record, None)?;
        Ok(Ok(grant))
    }

    pub(crate) fn set_undelivered(&mut self, id: CallId, undelivered: bool) -> Result<()> {
        let Some(mut row) = self.tables.row(id)? else { return Ok(()) };
        row.call.undelivered = undelivered;
        self.tables.put_row(&row)
    }

    fn approve(&mut self, row: &mut Row, verdict: &Verdict) -> Result<()> {
        let (person, rules) = (verdict.person.clone(), verdict.rules.clone());
        let yes = Approval { person, rules, authentication: verdict.authentication };
        row.call.approvals.retain(|earlier| earlier.person != yes.person);
        row.call.approvals.push(yes);
        for terms in &verdict.remember {
            self.remember(&row.call, &verdict.person, terms)?;
        }
        let is_whole = row.call.open_asks().next().is_none();
        self.save(row, if is_whole { CallState::Approved } else { CallState::Parked })
    }

    fn remember(&mut self, call: &Call, person: &str, terms: &GrantTerms) -> Result<()> {
        let grant = Grant::new(GrantId(self.head.0 + 1), call, person, terms.clone());
        let record = Record { person: Some(person), ..about_grant(Kind::Granted, &grant) };
        self.append(record, Some(&Payload::seal(&json!({"grant": grant}))))?;
        self.tables.put_grant(&grant)
    }
}

/// Whether the call already stands as this verdict would leave it.
fn is_repeat(call: &Call, verdict: &Verdict) -> bool {
    if !verdict.approve {
        return is_refused_as(call, RefusalCode::ApprovalDenied);
    }
    let is_theirs = |yes: &Approval| {
        yes.person == verdict.person && verdict.rules.iter().all(|rule| yes.rules.contains(rule))
    };
    let was_cut_short = [RefusalCode::ApprovalExpired, RefusalCode::Withdrawn]
        .into_iter()
        .any(|code| is_refused_as(call, code));
    match call.state {
        CallState::Parked => call.approvals.iter().any(is_theirs),
        _ => !was_cut_short && !call.approvals.is_empty() && call.open_asks().next().is_none(),
    }
}

fn is_refused_as(call: &Call, code: RefusalCode) -> bool {
    call.state == CallState::Refused && call.code.as_deref() == Some(code.as_str())
}

fn about_grant(kind: Kind, grant: &Grant) -> Record<'_> {
    Record {
        kind,
        call_id: Some(grant.call_id),
        agent: Some(&grant.agent),
        rule: Some(&grant.rule),
        grants: std::slice::from_ref(&grant.id),
        ..Record::default()
    }
}
