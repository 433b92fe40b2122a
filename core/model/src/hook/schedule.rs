//! The `cron` and `timezone` keys.

use chrono_tz::{TZ_VARIANTS, Tz};
use croner::{Cron, parser::CronParser};

use super::When;
use crate::{
    FieldError, Time,
    text::{clip, nearest},
};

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
        if line.split_whitespace().count() != 5 || line.len() > 1000 {
            return Err(fault("does not have five fields"));
        }
        let cron = CronParser::new().parse(line).map_err(|error| fault(&format!("is not a schedule ({error})")))?;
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

    pub fn next_after(&self, time: Time) -> Option<Time> {
        self.cron.find_next_occurrence(&time.with_timezone(&self.zone), false).ok().map(|next| next.to_utc())
    }
}
