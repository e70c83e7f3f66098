//! A key's name, such as `Control+a`, as the protocol's events.

use serde_json::{Value, json};

/// Each named key with its Windows key code, which the protocol uses on every system, and what it types.
const NAMED: [(&str, u8, &str); 16] = [
    ("Enter", 13, "\r"),
    ("Tab", 9, ""),
    ("Escape", 27, ""),
    ("Backspace", 8, ""),
    ("Delete", 46, ""),
    ("Space", 32, " "),
    ("PageUp", 33, ""),
    ("PageDown", 34, ""),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, ""),
    ("ArrowUp", 38, ""),
    ("ArrowRight", 39, ""),
    ("ArrowDown", 40, ""),
    ("Insert", 45, ""),
    ("F2", 113, ""),
];
const SHIFT: u8 = 8;

pub fn modifier(name: &str) -> Option<u8> {
    match name.trim().to_lowercase().as_str() {
        "alt" | "option" => Some(1),
        "control" | "ctrl" => Some(2),
        "meta" | "cmd" | "command" => Some(4),
        "controlormeta" => Some(if cfg!(target_os = "macos") { 4 } else { 2 }),
        "shift" => Some(SHIFT),
        _ => None,
    }
}

/// The press and the release.
pub fn events(chord: &str) -> Option<[Value; 2]> {
    let (held, name) = chord.rsplit_once('+').filter(|(_, name)| !name.is_empty()).unwrap_or(("", chord));
    let modifiers =
        held.split('+').filter(|name| !name.is_empty()).try_fold(0, |all, name| Some(all | modifier(name)?))?;
    let name = match name.to_lowercase().as_str() {
        "return" => "Enter",
        "esc" => "Escape",
        _ => name,
    };
    let (key, code, number, text) = match NAMED.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name)) {
        Some(&(known, number, text)) => (if known == "Space" { " " } else { known }, known.to_owned(), number, text),
        None if name.chars().count() == 1 => {
            let upper =
                name.bytes().next().filter(u8::is_ascii_alphanumeric).map_or(0, |byte| byte.to_ascii_uppercase());
            let family = if upper.is_ascii_digit() { "Digit" } else { "Key" };
            (name, if upper == 0 { String::new() } else { format!("{family}{}", char::from(upper)) }, upper, name)
        }
        None => return None,
    };
    let text = if modifiers & !SHIFT == 0 { text } else { "" };
    let event = |kind: &str, text: &str| json!({"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": number, "modifiers": modifiers, "text": text});
    let mut press = event(if text.is_empty() { "rawKeyDown" } else { "keyDown" }, text);
    // On macOS a key alone sets off no command of the editor. A chord that was recorded on another system means the same.
    if code == "KeyA" && matches!(modifiers, 2 | 4) {
        press["commands"] = json!(["selectAll"]);
    }
    Some([press, event("keyUp", "")])
}
