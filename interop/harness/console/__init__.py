"""The console in Chromium, as people use it."""

from collections.abc import Callable

from . import deciding, links, passkeys, provider, tour
from .scene import Scene

TRIALS: list[Callable[[Scene], None]] = [
    deciding.a_call_arrives_is_approved_and_happens_once,
    deciding.the_inbox_moves_nothing_and_loses_nothing,
    deciding.the_keyboard_is_enough,
    deciding.forms_work_with_no_script,
    tour.every_page_fits_in_light_and_dark,
    links.a_link_decides_one_call_once,
    links.a_link_serves_only_its_own_person,
    passkeys.a_passkey_approves_the_one_call_that_it_signed,
    passkeys.a_token_alone_changes_no_passkey,
    provider.an_account_at_the_provider_has_the_roles_of_its_claim,
]
