//! Whether a connection would end at one of the host's own listeners.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the socket adapter")]

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr, UdpSocket};

use lictor_policy::AddressClass;
use lictor_policy::address::class;

/// Errs towards yes: all the loopback addresses count as one.
pub(super) fn may_reach(destination: SocketAddr, listener: SocketAddr) -> bool {
    if destination.port() != listener.port() {
        return false;
    }
    let (destination, listener) = (destination.ip().to_canonical(), listener.ip().to_canonical());
    match class(destination) {
        _ if destination == listener => true,
        AddressClass::Unspecified => true,
        AddressClass::Loopback => listener.is_loopback() || listener.is_unspecified(),
        // An IPv6 listener may take IPv4 connections too, but not the other way round.
        _ if destination.is_ipv6() && listener.is_ipv4() => false,
        _ => listener.is_unspecified() && is_local(destination),
    }
}

/// Only an address of this machine can be bound. Asking each time keeps up with interfaces that
/// come and go, and sends nothing.
fn is_local(address: IpAddr) -> bool {
    !UdpSocket::bind((address, 0)).is_err_and(|error| error.kind() == ErrorKind::AddrNotAvailable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_listener_is_caught_and_no_neighbour_is() {
        for (destination, listener, expected) in [
            ("127.0.0.1:7420", "127.0.0.1:7420", true),
            ("127.9.9.9:7420", "127.0.0.1:7420", true),
            ("0.0.0.0:7420", "127.0.0.1:7420", true),
            ("[::]:7420", "127.0.0.1:7420", true),
            ("[::ffff:127.0.0.1]:7420", "127.0.0.1:7420", true),
            ("[64:ff9b::7f00:1]:7420", "127.0.0.1:7420", true),
            ("[::1]:7420", "0.0.0.0:7420", true),
            ("127.0.0.1:7420", "[::]:7420", true),
            ("[::ffff:192.0.2.7]:7420", "192.0.2.7:7420", true),
            ("127.0.0.1:7421", "127.0.0.1:7420", false),
            ("127.0.0.1:7421", "0.0.0.0:7420", false),
            ("127.0.0.1:7420", "192.0.2.7:7420", false),
            ("192.0.2.8:7420", "192.0.2.7:7420", false),
        ] {
            let found = may_reach(destination.parse().unwrap(), listener.parse().unwrap());
            assert_eq!(found, expected, "{destination} and {listener}");
        }
    }

    #[test]
    fn an_address_of_this_machine_is_local() {
        assert!(is_local([127, 0, 0, 1].into()));
    }
}
