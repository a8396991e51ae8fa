//! A cron expression in a time zone.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::tz::{self, TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ZonedDateTime};

/// The instants that a cron expression names.
#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    expression: String,
    zone: TimeZone,
}

/// Why there is no such schedule.
#[derive(Debug, thiserror::Error)]
pub enum ScheduleError {
    /// The expression cannot be read.
    #[error(
        "this is not a cron expression ({0}); write minute, hour, day, month and weekday, as in \
        \"30 2 * * MON-FRI\""
    )]
    Expression(String),
    /// No database has the zone.
    #[error("there is no such time zone; write its IANA name, such as \"Europe/Paris\" or \"UTC\"")]
    Zone,
}

impl Schedule {
    /// Reads `expression` as wall-clock time in `zone`, which the system's database defines, or else
    /// the bundled one.
    pub fn new(expression: &str, zone: &str) -> Result<Self, ScheduleError> {
        // So "30 2,14 * * *" names fixed times too, which daylight saving neither drops nor doubles.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(expression).map_err(|why| {
            ScheduleError::Expression(why.to_string().trim_end_matches('.').to_owned())
        })?;
        let zone = tz::db().get(zone).or_else(|_| TimeZoneDatabase::bundled().get(zone));
        let zone = zone.ok().filter(|zone| !zone.is_unknown()).ok_or(ScheduleError::Zone)?;
        let expression = Vec::from_iter(expression.split_whitespace()).join(" ");
        Ok(Self { cron, expression, zone })
    }

    /// The expression and its zone.
    pub fn describe(&self) -> String {
        format!("{} ({})", self.expression, self.zone.iana_name().unwrap_or("UTC"))
    }

    /// The fires after `time`, in order.
    pub fn after(&self, time: Timestamp) -> impl Iterator<Item = ZonedDateTime> {
        let next = |time: &ZonedDateTime| self.cron.find_next_occurrence(time, false).ok();
        std::iter::successors(next(&self.local(time)), next)
    }

    /// The fires up to and at `time`, latest first.
    pub(super) fn back_from(&self, time: Timestamp) -> impl Iterator<Item = Timestamp> {
        let latest = self.cron.find_previous_occurrence(&self.local(time), true).ok();
        let earlier = |time: &ZonedDateTime| self.cron.find_previous_occurrence(time, false).ok();
        std::iter::successors(latest, earlier).map(|time| time.timestamp())
    }

    /// Drops the fraction of a second, so that every process works out the same instants.
    fn local(&self, time: Timestamp) -> ZonedDateTime {
        Timestamp::from_second(time.as_second())
            .unwrap_or(time)
            .to_zoned_datetime(self.zone.clone())
    }
}
