//! Finds a person's yes for each rule that asks: given to this call, to its parent, or remembered.

use std::collections::BTreeSet;
use std::sync::Arc;

use lictor_core::{
    Approval, Ask, Authentication, Capability, Digest, Grant, Refusal, RefusalCode, sabotage,
};
use lictor_policy::grant_covers;

use super::judge::{Demands, Question};
use crate::Network;
use crate::case::Case;

/// Why a call may run.
pub(crate) struct Basis {
    pub(crate) rule: Arc<str>,
    /// The hashes of the ask rules that a person answered for this very call.
    approved: Vec<Digest>,
    /// The remembered grants that answer the rest. The opening commit uses them.
    pub(crate) grants: Vec<Grant>,
    /// Where its destination turned out to be.
    pub(super) network: Network,
}

impl Basis {
    pub(crate) fn answers(&self, ask: &Ask, capability: &Capability) -> bool {
        self.approved.contains(&ask.rule_hash) || self.grant_answers(ask, capability)
    }

    fn grant_answers(&self, ask: &Ask, capability: &Capability) -> bool {
        self.grantors(ask, capability).len() >= ask.quorum as usize
    }

    fn grantors(&self, ask: &Ask, capability: &Capability) -> BTreeSet<&str> {
        let covering = self.grants.iter().filter(|grant| grant_covers(grant, ask, capability));
        covering.map(|grant| grant.person.as_str()).collect()
    }

    /// Takes from `grants` what covers the whole question, if they do.
    fn draw_on(&mut self, grants: &[Grant], case: &Case, question: &Question) -> bool {
        let Question { ask, capabilities } = question;
        let drawn_before = self.grants.len();
        for capability in capabilities {
            while !self.grant_answers(ask, capability) {
                let counted = self.grantors(ask, capability);
                let serves = |grant: &&Grant| {
                    grant_covers(grant, ask, capability)
                        && case.ticket.policy.admits(ask, &grant.person)
                        && !counted.contains(grant.person.as_str())
                };
                let Some(grant) = grants.iter().find(serves) else {
                    self.grants.truncate(drawn_before);
                    return false;
                };
                self.grants.push(grant.clone());
            }
        }
        true
    }
}

/// The basis on which the call may run, or the questions that are still open.
/// The outer error is the store's.
pub(super) async fn gather(
    case: &Case,
    demands: Demands,
) -> Result<Result<Basis, Vec<Question>>, Refusal> {
    let (rule, network) = (demands.rule, Network::Public);
    let mut basis = Basis { rule, approved: Vec::new(), grants: Vec::new(), network };
    let (answered, mut open): (Vec<_>, Vec<_>) =
        demands.questions.into_iter().partition(|question| is_answered(case, question));
    basis.approved.extend(answered.iter().map(|question| question.ask.rule_hash));

    if open.iter().any(|question| question.ask.rememberable) {
        let (kernel, agent) = (case.kernel(), case.ticket.caller.agent().to_owned());
        let grants = kernel.ask_store(kernel.store().grants(Some(agent))).await?;
        open.retain(|question| {
            !(question.ask.rememberable && basis.draw_on(&grants, case, question))
        });
    }
    Ok(if open.is_empty() { Ok(basis) } else { Err(open) })
}

pub(super) fn is_answered(case: &Case, Question { ask, capabilities }: &Question) -> bool {
    let ticket = &case.ticket;
    // By today's rule: someone who could approve when they did may since have been removed.
    let counts = |yes: &&Approval| {
        ticket.policy.admits(ask, &yes.person)
            && (!ask.passkey || yes.authentication == Authentication::Passkey)
    };
    let approvals = ticket.resumed.iter().flat_map(|call| &call.approvals);
    let by_person = approvals.filter(counts).count() >= ask.quorum as usize;
    let by_parent = ticket.family.as_ref().is_some_and(|family| {
        capabilities.iter().all(|capability| family.passes_on(ask, capability))
    });
    by_person || by_parent || sabotage::bypassed("approval")
}

pub(super) fn child_cannot_ask(open: &[Question]) -> Refusal {
    let message = "It needs a person's approval, which a step inside another call cannot wait \
                   for. Send it as a call of its own.";
    let mut refusal = Refusal::new(RefusalCode::PermissionRequired, message);
    refusal.rule = open.first().map(|question| question.ask.rule.clone());
    refusal
}
