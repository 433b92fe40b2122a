//! The `cron` and `timezone` keys.

use chrono::{SubsecRound, TimeDelta};
use chrono_tz::{TZ_VARIANTS, Tz};
use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule},
};

use super::When;
use crate::{
    FieldError, Time,
    text::{clip, nearest},
};

const SHORTHANDS: [(&str, &str); 7] = [
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
];

#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    pub zone: Tz,
}

impl Schedule {
    pub fn of(when: &When) -> Result<Self, FieldError> {
        let line = when.cron.as_deref().unwrap_or_default();
        let fault = |cause: &str| {
            let form = "write minute, hour, day, month and weekday, such as `0 9 * * 1-5`";
            FieldError::new("/when/cron", format!("`{}` {}; {form}", clip(line, 100), clip(cause, 200)))
        };
        let written = SHORTHANDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(line.trim()));
        let written = written.map_or(line, |(_, fields)| *fields);
        let fields: Vec<_> = written.split_whitespace().collect();
        if fields.len() != 5 || line.len() > 1000 {
            return Err(fault("does not have five fields"));
        }
        // In crontab the day and the weekday are alternatives only if neither starts with a star.
        let parser = CronParser::builder().dom_and_dow(fields[2].starts_with('*') || fields[4].starts_with('*'));
        let parser = parser.sloppy_ranges(true).fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(written).map_err(|error| fault(&format!("is not a schedule ({error})")))?;
        let zone = when.timezone.as_deref().map_or(Ok(Tz::UTC), |name| {
            name.parse().map_err(|_| {
                let known = nearest(name, TZ_VARIANTS.iter().map(|zone| zone.name())).unwrap_or_default();
                FieldError::new(
                    "/when/timezone",
                    format!("`{}` is not a time zone; did you mean `{known}`?", clip(name, 100)),
                )
            })
        })?;
        let schedule = Self { cron, zone };
        schedule.next_after(chrono::Utc::now()).map(|_| schedule).ok_or_else(|| fault("never comes due"))
    }

    /// A fixed time that a change of the clocks skips or repeats comes due once.
    pub fn next_after(&self, time: Time) -> Option<Time> {
        let start = time.trunc_subsecs(0).with_timezone(&self.zone);
        self.cron.find_next_occurrence(&start, false).ok().map(|next| next.to_utc())
    }

    /// The next few times, for people to check.
    pub fn upcoming(&self, now: Time) -> Vec<Time> {
        std::iter::successors(self.next_after(now), |time| self.next_after(*time)).take(5).collect()
    }

    /// The last time that it came due after `since`, up to and including `now`.
    pub fn last_between(&self, since: Time, now: Time) -> Option<Time> {
        let due_after = |time| self.next_after(time).filter(|next| *next <= now);
        let (mut last, mut bound) = (due_after(since)?, now);
        // Halving keeps a long downtime cheap. No tick lies after `bound`.
        while bound - last >= TimeDelta::minutes(1) {
            let middle = last + (bound - last) / 2;
            match due_after(middle) {
                Some(later) => last = later,
                None => bound = middle,
            }
        }
        Some(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(cron: &str, zone: &str) -> Schedule {
        Schedule::of(&When { cron: Some(cron.into()), timezone: Some(zone.into()), ..When::default() }).unwrap()
    }

    fn at(time: &str) -> Time {
        format!("{time}:00Z").parse().unwrap()
    }

    #[test]
    fn times_follow_crontab_and_daylight_saving() {
        for (cron, zone, from, expected) in [
            // Sunday is 0 and 7, and a day and a weekday are alternatives.
            ("0 9 * * 0", "UTC", "2027-01-05T00:00", ["2027-01-10T09:00", "2027-01-17T09:00", "2027-01-24T09:00"]),
            ("0 9 * * 7", "UTC", "2027-01-10T09:00", ["2027-01-17T09:00", "2027-01-24T09:00", "2027-01-31T09:00"]),
            ("0 0 6 * 1", "UTC", "2027-01-05T00:00", ["2027-01-06T00:00", "2027-01-11T00:00", "2027-01-18T00:00"]),
            ("0 0 */2 * 1", "UTC", "2027-01-05T00:00", ["2027-01-11T00:00", "2027-01-25T00:00", "2027-02-01T00:00"]),
            ("@weekly", "UTC", "2027-01-05T00:00", ["2027-01-10T00:00", "2027-01-17T00:00", "2027-01-24T00:00"]),
            // Oslo skips 02:30 on 28 March 2027, and has it twice on 31 October.
            (
                "30 2 * * *",
                "Europe/Oslo",
                "2027-03-27T00:00",
                ["2027-03-27T01:30", "2027-03-28T01:00", "2027-03-29T00:30"],
            ),
            (
                "30 2 * * *",
                "Europe/Oslo",
                "2027-10-30T00:00",
                ["2027-10-30T00:30", "2027-10-31T00:30", "2027-11-01T01:30"],
            ),
            (
                "*/30 * * * *",
                "Europe/Oslo",
                "2027-10-31T00:10",
                ["2027-10-31T00:30", "2027-10-31T01:00", "2027-10-31T01:30"],
            ),
            (
                "*/30 * * * *",
                "Europe/Oslo",
                "2027-03-28T00:10",
                ["2027-03-28T00:30", "2027-03-28T01:00", "2027-03-28T01:30"],
            ),
        ] {
            assert_eq!(schedule(cron, zone).upcoming(at(from))[..3], expected.map(at), "{cron} from {from}");
        }
    }

    #[test]
    fn only_the_last_missed_time_is_due() {
        let (since, now) = (at("2020-01-01T00:00"), at("2027-01-05T17:44"));
        assert_eq!(schedule("* * * * *", "UTC").last_between(since, now), Some(now));
        assert_eq!(schedule("0 9 1 * *", "Asia/Kolkata").last_between(since, now), Some(at("2027-01-01T03:30")));
        assert_eq!(schedule("0 9 * * *", "UTC").last_between(at("2027-01-05T09:00"), now), None);
    }
}
