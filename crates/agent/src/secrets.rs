//! The secrets that steps enter.

use totp_rs::{Builder, Secret};
use trodden::Memory;
use trodden_page::Secrets;
use trodden_page::redact::ONE_TIME_CODE;

use crate::error::Error;
use crate::place::app_of;
use crate::request::{Goal, Request};

/// The secret from which one-time codes are made, in Base32 as authenticator apps take it.
const TOTP_SEED: &str = "TOTP_SEED";

pub fn missing_secret(name: &str) -> String {
    let other = if name == ONE_TIME_CODE { format!(" or TRODDEN_SECRET_{TOTP_SEED}") } else { String::new() };
    format!("the secret {name} is needed; set TRODDEN_SECRET_{name}{other}")
}

/// A request whose task gives a secret, as one that has it declared.
pub fn declared(memory: &Memory, request: &Request) -> Result<Option<(Memory, Request)>, Error> {
    let Goal::Task(task) = &request.goal else { return Ok(None) };
    let taken = memory.take_secret(&app_of(memory, request)?, task)?;
    Ok(taken.map(|(memory, task)| (memory, Request { goal: Goal::Task(task), ..request.clone() })))
}

/// The six digits of RFC 6238 for a time in seconds since 1970. Nothing if the seed is not Base32.
fn one_time_code(seed: &str, now: i64) -> Option<String> {
    let key = Secret::try_from_base32(seed.replace([' ', '=', '-'], "").to_uppercase()).ok()?;
    // Many apps give shorter keys than the standard asks for.
    Some(Builder::new().with_secret(key).build_noncompliant().generate(now.unsigned_abs()).to_string())
}

/// A secret's value, or why there is none.
pub fn secret(secrets: &Secrets, name: &str) -> Result<String, String> {
    match (secrets.get(name), secrets.get(TOTP_SEED).filter(|_| name == ONE_TIME_CODE)) {
        (Some(secret), _) => Ok(secret.to_owned()),
        (None, Some(seed)) => one_time_code(seed, jiff::Timestamp::now().as_second()).ok_or_else(|| {
            format!("the secret {TOTP_SEED} is not Base32; give the key that an authenticator app would take")
        }),
        (None, None) => Err(missing_secret(name)),
    }
}

#[cfg(test)]
mod tests {
    use super::one_time_code;

    #[test]
    fn a_seed_gives_the_codes_of_the_standard() {
        let seed = "gezd gnbv gy3t qojq gezd gnbv gy3t qojq";
        assert_eq!([59, 1_111_111_109].map(|now| one_time_code(seed, now).unwrap()), ["287082", "081804"]);
        assert_eq!(one_time_code("not base 32!", 59), None);
    }
}
