//! Secrets that are known by their shape, or by the words before them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

struct Pattern {
    name: &'static str,
    /// The secret is the first group that matched, or else the whole match.
    expression: &'static str,
    /// Whether it reads sentences. Those would misread a page's labels, so they are kept off trees.
    prose: bool,
    /// A text that must match and one that must not. `~` is removed first: it keeps scanners off this file.
    #[cfg(test)]
    samples: [&'static str; 2],
}

macro_rules! patterns {
    ($($name:literal, $prose:literal, $expression:expr, $samples:expr;)*) => {
        &[$(Pattern { name: $name, prose: $prose, expression: $expression, #[cfg(test)] samples: $samples }),*]
    };
}

const PATTERNS: &[Pattern] = patterns! {
    "PRIVATE_KEY", false, r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=:,\s\\-]*?-----END [A-Z ]*PRIVATE KEY-----|[A-Za-z0-9+/= \\]{16,})",
        ["-----BEGIN RSA PRIV~ATE KEY-----\nMIIB\n-----END RSA PRIV~ATE KEY-----", "-----BEGIN PUBLIC KEY-----\nMIIB"];
    "TOKEN", false, r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*",
        ["ey~JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl", "eyJhbGciOiJIUzI1NiJ9"];
    "TOKEN", false, r"(?:trd_[0-9a-f]{40,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{16,}|xox[abeprs]-[A-Za-z0-9-]{10,}|npm_[A-Za-z0-9]{30,}|hf_[A-Za-z0-9]{30,}|ya29\.[A-Za-z0-9_-]{20,})",
        ["gh~p_0123456789abcdefghijABCDEFGHIJ012345", "ghp_short"];
    "API_KEY", false, r"(?-u:\b)(?:sk-(?:[a-z0-9]{2,8}-){0,2}[A-Za-z0-9_]{16}[A-Za-z0-9_-]*|[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9]{16,})",
        ["s~k-proj-0123456789abcdefghijABCD", "/desk-lamp-with-a-very-long-name/sk-ii-facial-treatment-essence"];
    "API_KEY", false, r"(?:(?:AKIA|ASIA)[0-9A-Z]{16}(?-u:\b)|AIza[A-Za-z0-9_-]{35}|SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,})",
        ["AK~IAIOSFODNN7EXAMPLE", "ASIA PACIFIC"];
    "TOKEN", false, r"(?:[Bb]earer(?: |%20)|[Aa]uthorization: (?:[Bb]asic|[Tt]oken) )([A-Za-z0-9._~+/-]{16,}=*)",
        ["Authorization: Bear~er 0123456789abcdef0123", "the bearer of this card"];
    "PASSWORD", false, r#"://[^\s/:@"']+:([^\s/@"']+)@"#,
        ["postgres://me:hun~ter22@db.test/x", "http://db.test:5432/@me"];
    "PASSWORD", false, r#"[?&;#][A-Za-z0-9_%.\[-]*(?i-u:password|passwd|pwd)(?:%5[Dd]|\])?=([^\s&#"']+)"#,
        ["/in?user=a&password=hun~ter22", "/help?topic=password"];
    "TOKEN", false, r#"[?&;#](?i-u:[a-z_-]*token|api[_-]?key|access[_-]?key|[a-z_-]*secret|j?session_?id|phpsessid|[a-z-]*signature|sig|auth)=([^\s&#"']{6,})"#,
        ["/cb#access_token=ab~cdef123456", "/list?sort_key=created"];
    "TOKEN", false, r#"[?&;#](?i-u:sid|sess(?:ion)?(?:_?key)?)=([A-Za-z0-9_%.+/~-]{10,}=*)"#,
        ["/inbox?sid=9f8e~7d6c5b4a", "/shops?sid=1204"];
    "TOKEN", false, r#"[?&;#](?i-u:code|ticket|samlresponse)=([A-Za-z0-9_%.+/~-]{16,}=*)"#,
        ["/callback?code=Splx~lOBeZQQYbYS6WxSbIA&state=x", "/coupons?code=WINTER-2027"];
    "API_KEY", false, r#"(?i-u:api[ _-]?key|secret[ _-]?(?:access[ _-]?)?key|client[ _-]?secret|(?:access|auth|api)[ _-]?token)\\?["']?(?: ?[:=] ?| is )\\?["']?([A-Za-z0-9_+/-]{16,}=*)"#,
        ["api_key: 0123456789~abcdef0123", "API key: not set"];
    "PASSWORD", false, r#"[{,] ?\\*"[\w.-]*(?i-u:passw(?:or)?d|pwd|secret)\\*" ?: ?\\*"([^"\\\s][^"\\]*)"#,
        [r#"{\"db_password\": \"hun~ter two\"}"#, r#"textbox "Password": "dots""#];
    "PASSWORD", true, r#"(?i-u:\b(?:password|passphrase|passcode))(?: ?[:=] ?| (?:is |to |of |as )?)(?:"([^"\s][^"\n]*)"|'([^'\s][^'\n]*)'|“([^”\n]+)”|`([^`\n]+)`|([^\s"']*[0-9!@$%^&*_#][^\s"']*[^\s"'.,;)]|[^\s"']{3,}[0-9!@$%^&*_#]))"#,
        ["Sign in with the password hun~ter22.", r#"Reset the password of bob: fill "Password:" with "it", and the password is wrong."#];
};

static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    PATTERNS.iter().map(|pattern| Regex::new(pattern.expression).expect("a test compiles every pattern")).collect()
});

/// The name and place of each secret in a text.
pub fn find(text: &str, is_prose: bool) -> Vec<(&'static str, Range<usize>)> {
    let applicable = PATTERNS.iter().zip(COMPILED.iter()).filter(|(pattern, _)| is_prose || !pattern.prose);
    let found = applicable.flat_map(|(pattern, regex)| {
        regex.captures_iter(text).filter_map(|groups| {
            let secret = groups.iter().skip(1).flatten().next().or_else(|| groups.get(0))?;
            (!secret.as_str().contains("{secret:")).then_some((pattern.name, secret.range()))
        })
    });
    found.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_matches_its_sample_and_not_its_look_alike() {
        for (pattern, regex) in PATTERNS.iter().zip(COMPILED.iter()) {
            let [secret, harmless] = pattern.samples.map(|sample| sample.replace('~', ""));
            assert!(regex.is_match(&secret), "{secret}");
            assert_eq!(find(&harmless, true), [], "{harmless}");
        }
    }
}
