//! The secrets that steps enter.

use std::time::Duration;

use totp_rs::{Builder, Secret, Totp};
use trodden::Memory;
use trodden_browser::{Browser, Facts};
use trodden_page::redact::{ONE_TIME_CODE, PASSWORD};
use trodden_tool::program::{Arguments, Kind};
use trodden_tool::{Program, Stop, StopKind};

use crate::error::{Error, OrStop, Outcome, stop_for};
use crate::place::app_of;
use crate::request::{Goal, Request};

/// The secret from which one-time codes are made, as authenticator apps take it: in Base32, or as an `otpauth://` address.
const TOTP_SEED: &str = "TOTP_SEED";
/// `USER:PASSWORD` for HTTP authentication.
const HTTP_AUTH: &str = "HTTP_AUTH";
const TICK: Duration = Duration::from_millis(250);

fn missing_secret(name: &str) -> String {
    let other = if name == ONE_TIME_CODE { format!(" or TRODDEN_SECRET_{TOTP_SEED}") } else { String::new() };
    format!("the secret {name} is needed; set TRODDEN_SECRET_{name}{other}")
}

/// A request whose task gives a secret, as one that has it declared.
pub fn declared(memory: &Memory, request: &Request) -> Result<Option<(Memory, Request)>, Error> {
    let Goal::Task(task) = &request.goal else { return Ok(None) };
    let taken = memory.take_secret(&app_of(memory, request)?, task)?;
    Ok(taken.map(|(memory, task)| (memory, Request { goal: Goal::Task(task), ..request.clone() })))
}

/// A memory that masks a call's secret arguments too.
pub fn with_secret_arguments(memory: &Memory, program: &Program, arguments: &Arguments) -> Memory {
    let secrets = arguments.iter().filter(|(name, _)| program.parameters[*name].kind == Kind::Secret);
    secrets.fold(memory.clone(), |memory, (name, values)| {
        memory.with_secret(&format!("argument_{name}"), &values.concat())
    })
}

/// A secret goes only to an allowed origin, and a password only into a field that hides it.
pub fn check_field(browser: &Browser, name: &str, field: &Facts) -> Outcome {
    if !browser.allows(&field.origin) {
        let reason = format!(
            "the field for the secret {name} is in a frame of {}, which is not allowed; allow it with --allow-origin",
            field.origin
        );
        return Err(Stop::new(StopKind::Secret, reason));
    } else if name == PASSWORD && !field.is_password {
        return Err(Stop::new(StopKind::Secret, "the field for the password would show it"));
    }
    Ok(())
}

pub fn http_user(memory: &Memory) -> Option<(String, String)> {
    let (user, password) = memory.secrets().get(HTTP_AUTH)?.split_once(':')?;
    Some((user.to_owned(), password.to_owned()))
}

/// Many apps give shorter keys than RFC 6238 asks for.
fn generator(seed: &str) -> Option<Totp> {
    if seed.trim().starts_with("otpauth://") {
        return Totp::from_url_unchecked(seed.trim())
            .ok()
            .filter(|own| own.step() > 0 && (6..=8).contains(&own.digits()));
    }
    let key = Secret::try_from_base32(seed.replace([' ', '=', '-'], "").to_uppercase()).ok()?;
    Some(Builder::new().with_secret(key).build_noncompliant())
}

enum Source<'a> {
    Given(&'a str),
    Codes(&'a str, Totp),
}

fn source<'a>(memory: &'a Memory, name: &str) -> Outcome<Source<'a>> {
    let secrets = memory.secrets();
    let lacking = match (secrets.get(name), secrets.get(TOTP_SEED).filter(|_| name == ONE_TIME_CODE)) {
        (Some(secret), _) => return Ok(Source::Given(secret)),
        (None, Some(seed)) if let Some(codes) = generator(seed) => return Ok(Source::Codes(seed, codes)),
        (None, Some(_)) => format!(
            "the secret {TOTP_SEED} is neither Base32 nor an otpauth://totp address; give what an authenticator app would take"
        ),
        (None, None) => missing_secret(name),
    };
    Err(Stop::new(StopKind::Secret, lacking))
}

/// Stops if a secret can't be had.
pub fn check_secret(memory: &Memory, name: &str) -> Outcome {
    source(memory, name).map(drop)
}

/// A secret's value. A one-time code is one that nobody with this store has used, which may mean waiting for the next.
pub fn secret(memory: &Memory, request: &Request, name: &str) -> Outcome<String> {
    let (seed, codes) = match source(memory, name)? {
        Source::Given(secret) => return Ok(secret.to_owned()),
        Source::Codes(seed, codes) => (seed, codes),
    };
    while !request.is_called_off() {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        if memory.take_code(seed, now / codes.step()).or_stop()? {
            return Ok(codes.generate(now).to_string());
        }
        std::thread::sleep(TICK);
    }
    Err(stop_for(trodden_browser::BrowserError::CalledOff))
}

#[cfg(test)]
mod tests {
    use super::generator;

    #[test]
    fn a_seed_gives_the_codes_of_the_standard() {
        let codes = |seed: &str| [59, 1_111_111_109].map(|now| generator(seed).unwrap().generate(now).to_string());
        assert_eq!(codes("gezd gnbv gy3t qojq gezd gnbv gy3t qojq"), ["287082", "081804"]);
        let address = "otpauth://totp/Desk:ada?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&issuer=Desk&digits=8";
        assert_eq!(codes(address), ["94287082", "07081804"]);
        assert!(generator("not base 32!").is_none());
    }
}
