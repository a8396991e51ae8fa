//! What every store must do, written against [`Site`](crate::world::Site) alone.
//!
//! A case that is left out of the list below is dead code, which the compiler reports.

pub(crate) mod budgets;
pub(crate) mod connectors;
pub(crate) mod decisions;
pub(crate) mod grants;
pub(crate) mod interleavings;
pub(crate) mod journal;
pub(crate) mod keys;
pub(crate) mod lists;
pub(crate) mod outcomes;
pub(crate) mod questions;
pub(crate) mod search;
pub(crate) mod shelves;
pub(crate) mod standing;

/// Runs the whole contract in a module called `$name`. `$site` makes an empty store, and may await.
/// It gives nothing if this machine cannot run that kind.
macro_rules! suite {
    ($name:ident, $site:expr) => {
        mod $name {
            #[test]
            fn no_interleaving_overspends_or_leaks_a_hold() {
                crate::contract::interleavings::check(async || $site);
            }

            crate::contract::cases!($site, budgets:
                a_hold_must_fit_beside_what_is_spent_and_held
                an_opening_is_all_or_nothing
                each_scope_has_its_own_allowance
                a_charge_belongs_to_the_window_that_held_it
                each_ending_has_its_charge
                amounts_are_exact
                a_parked_hold_is_carried_into_the_opening
                a_parked_hold_comes_back_however_the_call_is_turned_down
                credits_never_exceed_the_charge
                racing_hosts_share_one_allowance
            );
            crate::contract::cases!($site, connectors:
                an_agent_has_one_address_which_every_handle_sees_come_and_go
            );
            crate::contract::cases!($site, decisions:
                a_parked_call_outlives_its_host
                a_decision_names_a_stored_call_and_its_digest
                a_decision_can_be_repeated_but_not_reversed
                a_call_opens_only_once_every_ask_is_answered
                a_call_that_parks_again_needs_a_new_yes_within_its_first_expiry
                one_of_several_hosts_claims_an_approved_call
                an_approved_call_is_left_for_a_while_to_the_host_that_parked_it
                expiry_does_not_wait_for_a_sweep
                a_sweep_expires_only_what_is_overdue_and_waiting
                only_a_waiting_call_can_be_withdrawn
                only_a_waiting_call_can_be_taken_back
                an_agent_has_a_limit_on_waiting_calls
            );
            crate::contract::cases!($site, grants:
                a_grant_is_journaled_and_is_its_agents_own
                a_grant_ends_with_its_uses
                a_grant_ends_with_its_time
                a_revoked_grant_serves_nothing
                a_replay_uses_no_grant
                a_waiting_approval_serves_before_the_grant_that_came_with_it
                one_of_several_hosts_gets_a_grants_last_use
            );
            crate::contract::cases!($site, journal:
                handles_share_an_identity_and_one_chain
                erasure_keeps_the_chain_the_keys_and_all_that_is_unsettled
                changes_apply_in_the_order_queued_though_nobody_polls_them
                a_read_sees_the_changes_queued_before_it
                a_record_wakes_every_handle
                changes_queued_together_see_each_other
                any_text_is_kept_as_it_is
                old_and_new_records_are_found_and_erased_alike
            );
            crate::contract::cases!($site, keys:
                a_key_gives_the_first_call_and_holds_nothing_more
                a_key_serves_no_other_request
                a_refusal_uses_up_no_key_and_frees_none
                a_failure_keeps_its_key_but_a_call_that_never_ran_does_not
                a_failure_that_passes_costs_nothing_and_gives_up_its_key
                an_unknown_call_runs_again_only_if_that_is_harmless
                an_identical_call_joins_only_one_that_is_undelivered
                an_unknown_effect_is_joined_for_ten_minutes
                an_identical_call_joins_a_parked_one
                an_id_is_never_given_to_a_second_call
            );
            crate::contract::cases!($site, lists:
                calls_are_filtered_and_paged_in_either_order
                only_the_payloads_asked_for_are_read
                large_payloads_cut_a_page_short_and_lose_nothing
                records_are_filtered_and_paged
            );
            crate::contract::cases!($site, outcomes:
                only_an_instance_opens_calls
                only_its_opener_closes_a_call_and_only_once
                only_a_dead_instances_calls_become_unknown
                a_late_outcome_replaces_the_estimate
                an_instance_that_was_taken_for_dead_leaks_no_later_hold
                a_call_that_happened_keeps_its_key_and_its_charge
                a_call_that_did_not_happen_gives_both_back
            );
            crate::contract::cases!($site, questions:
                a_question_outlives_its_host_and_takes_one_answer
                an_open_call_goes_on_with_the_answer_to_its_latest_question
                an_open_call_that_asks_is_unknown_once_its_host_is_dead
                questions_are_limited_and_end_without_refusing_a_call_that_opened
            );
            crate::contract::cases!($site, search:
                a_search_finds_each_match_once_in_either_order
                a_search_goes_on_across_a_long_stretch_with_no_match
                spending_is_summed_by_the_hour_less_credits
            );
            crate::contract::cases!($site, shelves:
                edits_and_their_records_are_all_or_nothing
                one_of_several_hosts_takes_an_item
                items_are_filtered_and_paged_until_they_expire
            );
            crate::contract::cases!($site, standing:
                a_suspension_binds_every_handle_from_the_next_change
                revoking_a_mandate_ends_its_descendants_and_their_waiting_calls
            );
        }
    };
}
pub(crate) use suite;

macro_rules! cases {
    ($site:expr, $area:ident: $($case:ident)+) => {
        mod $area {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $case() {
                let Some(site) = $site else { return };
                crate::contract::$area::$case(crate::world::World::new(site)).await;
            }
        )+}
    };
}
pub(crate) use cases;
