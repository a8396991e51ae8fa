use std::net::{IpAddr, Ipv4Addr};

use futures_util::FutureExt;

use super::*;

fn peer(number: usize) -> Peer {
    Peer::at(Ipv4Addr::from_bits(number.try_into().unwrap()).into())
}

fn limited_at(peer: Peer) -> Attempts {
    let attempts = Attempts::new(NonZeroU32::MIN);
    assert_eq!(attempts.fail(peer), AuthError::Unknown);
    assert!(matches!(attempts.fail(peer), AuthError::Limited { seconds: 1..=61 }));
    attempts
}

#[test]
fn guesses_take_turns_and_those_past_the_queue_are_not_looked_at() {
    let attempts = limited_at(peer(1));
    let taken = (0..1000).map_while(|_| attempts.take_turn(peer(1), 8).ok());
    let turns = Vec::from_iter(taken.map(Option::unwrap));
    assert!((9..1000).contains(&turns.len()), "{}", turns.len());
    assert!(turns.windows(2).all(|pair| pair[1] - pair[0] >= BETWEEN_TURNS));

    assert!(attempts.take_turn(peer(1), 9).unwrap().unwrap() <= Instant::now());
    assert_eq!(attempts.take_turn(peer(2), 8), Ok(None));
    let long = "x".repeat(UNGUESSABLE);
    assert_eq!(attempts.wait_for_turn(peer(1), &long).now_or_never(), Some(Ok(())));
}

#[test]
fn addresses_past_the_bound_share_one_count_and_push_nobody_out() {
    let attempts = limited_at(peer(0));
    let answers = Vec::from_iter((1..ADDRESSES + 10).map(|number| attempts.fail(peer(number))));
    assert!(matches!(answers.last(), Some(AuthError::Limited { .. })));
    assert_eq!(attempts.lock().len(), ADDRESSES + 1);
    assert!(attempts.take_turn(peer(0), 8).unwrap().is_some());
}

#[test]
fn one_ipv6_network_is_one_address() {
    let at = |text: &str| Peer::at(text.parse::<IpAddr>().unwrap());
    assert_eq!(at("2001:db8::1"), at("2001:db8::2"));
    assert_ne!(at("2001:db8::1"), at("2001:db8:0:1::1"));
    assert_eq!(at("::ffff:192.0.2.1"), at("192.0.2.1"));
}
