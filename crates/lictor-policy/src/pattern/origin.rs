//! How a pattern stands to one host and port, whatever the path.

use super::Pattern;

impl Pattern {
    /// Whether it matches anything at `origin`, a pattern for all of one host and port.
    pub(crate) fn touches(&self, origin: &Self) -> bool {
        let at_origin = self.endpoint().zip(origin.endpoint());
        self.syntax() == origin.syntax()
            && (self.is_everything()
                || self.scheme() == origin.scheme()
                    && at_origin.is_some_and(|(own, origin)| own.covers(origin)))
    }

    /// Whether it spells out the host and port of `origin`, with no wildcard in either.
    pub(crate) fn spells_out(&self, origin: &Self) -> bool {
        self.endpoint().zip(origin.endpoint()).is_some_and(|(own, origin)| origin.covers(own))
    }
}
