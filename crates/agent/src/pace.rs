//! How fast this process asks each app, and the pauses that an app has asked for.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::request::Request;

/// How far the requests may be ahead of the pace, so that a single call never waits.
const BURST: Duration = Duration::from_secs(2);
/// The pause of an app that names none, and the longest one that is waited for.
const PAUSES: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(120));
const TICK: Duration = Duration::from_millis(50);

/// For each tenant and origin, when its requests so far would have ended at its pace.
static ENDS: LazyLock<Mutex<HashMap<(String, String), Instant>>> = LazyLock::new(Mutex::default);

#[derive(Clone)]
pub struct Pace {
    place: (String, String),
    interval: Duration,
}

/// A `Retry-After` has seconds or a date. Nothing if it is too far off.
pub fn pause_in(header: &str, now: jiff::Timestamp) -> Option<Duration> {
    let by_date = || {
        jiff::fmt::rfc2822::parse(header)
            .ok()
            .map(|at| now.duration_until(at.timestamp()).try_into().unwrap_or_default())
    };
    let pause = header.trim().parse().ok().map(Duration::from_secs).or_else(by_date).unwrap_or(PAUSES.0);
    (pause <= PAUSES.1).then_some(pause)
}

impl Pace {
    pub fn of(tenant: &str, request: &Request) -> Self {
        let origin = trodden_page::address::origin(&request.url).unwrap_or_default();
        Self { place: (tenant.to_owned(), origin), interval: Duration::from_secs(1) / request.pace.max(1) }
    }

    fn change(&self, change: impl FnOnce(Instant) -> Instant) -> Instant {
        let (mut ends, now) = (ENDS.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        ends.retain(|_, end| *end > now);
        let end = ends.entry(self.place.clone()).or_insert(now);
        *end = change(*end);
        *end
    }

    /// Counts requests that a page has made.
    pub fn count(&self, requests: usize) {
        self.change(|end| end + self.interval * u32::try_from(requests).unwrap_or(u32::MAX));
    }

    /// No call asks the app for this long.
    pub fn hold(&self, pause: Duration) {
        self.change(|end| end.max(Instant::now() + pause + BURST));
    }

    /// Waits until one more request may go, or the call is called off.
    pub fn await_turn(&self, request: &Request) {
        let turn = self.change(|end| end + self.interval) - self.interval;
        while let Some(rest) = turn.checked_duration_since(Instant::now() + BURST).filter(|_| !request.is_called_off())
        {
            std::thread::sleep(rest.min(TICK));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_given_in_seconds_or_as_a_date() {
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        let headers = ["7", "Fri, 01 Jan 2027 00:00:09 GMT", "Thu, 31 Dec 2026 00:00:00 GMT", "", "3600"];
        let pauses = headers.map(|header| pause_in(header, now).map(|pause| pause.as_secs()));
        assert_eq!(pauses, [Some(7), Some(9), Some(0), Some(2), None]);
    }
}
