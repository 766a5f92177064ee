//! All that the engine takes from a browser.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

/// In UTC.
pub(super) fn today() -> Option<Date> {
    let now = Timestamp::from_millisecond(js_sys::Date::now() as i64).ok()?;
    Some(TimeZone::UTC.to_datetime(now).date())
}
