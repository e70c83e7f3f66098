//! Quoted strings as Python, JSON and YAML write them.

/// Reads a string in single or double quotes with backslash escapes, and returns what follows it.
pub fn read(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let mut rest = &text[1..];
    let mut value = String::new();
    loop {
        let stop = rest.bytes().position(|byte| byte == quote as u8 || byte == b'\\')?;
        value.push_str(&rest[..stop]);
        let after = &rest[stop + 1..];
        if rest[stop..].starts_with(quote) {
            return Some((value, after));
        }
        let (character, length) = escape(after)?;
        value.push(character);
        rest = &after[length..];
    }
}

/// The character that an escape stands for, and the escape's length after its backslash.
pub fn escape(text: &str) -> Option<(char, usize)> {
    let kind = text.chars().next()?;
    let digits = match kind {
        'n' => return Some(('\n', 1)),
        't' => return Some(('\t', 1)),
        'r' => return Some(('\r', 1)),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return Some((kind, kind.len_utf8())),
    };
    match text.get(1..=digits).and_then(|hex| u32::from_str_radix(hex, 16).ok()) {
        Some(code) => Some((char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), 1 + digits)),
        None => Some((kind, 1)),
    }
}

/// Reads a YAML string in single quotes, where a quote is doubled, and returns what follows it.
pub fn read_doubled(text: &str) -> Option<(String, &str)> {
    let mut rest = text.strip_prefix('\'')?;
    let mut value = String::new();
    loop {
        let (part, after) = rest.split_once('\'')?;
        value.push_str(part);
        match after.strip_prefix('\'') {
            Some(more) => rest = more,
            None => return Some((value, after)),
        }
        value.push('\'');
    }
}
