//! Playwright's aria snapshot: `- textbox "Title" [required] [ref=e5]: value`.

use super::quoted;
use super::snapshot::{Builder, Node, indented_lines};
use crate::page::role;
use crate::text::tidy;

pub fn parse(tree: &str, builder: &mut Builder) {
    for (indent, line, end) in indented_lines(tree) {
        let Some(line) = line.strip_prefix("- ") else { continue };
        let (mut node, rest) = match quoted::read_doubled(line).or_else(|| quoted::read(line)) {
            Some((key, rest)) => (read_key(&key).0, rest),
            None => read_key(line),
        };
        let text = rest.strip_prefix(':').map(scalar).unwrap_or_default();
        node.tail = end - rest.len()..end;
        if node.role.starts_with('/') {
            match (node.role.as_str(), builder.parent_at(indent)) {
                ("/url", Some(owner)) => owner.href = text,
                ("/placeholder", Some(owner)) => owner.placeholder = text,
                ("/glyph", Some(owner)) => owner.glyph = text,
                _ => {}
            }
        } else if node.role == "text" {
            // A field with a placeholder gives its value as a child.
            match builder.parent_at(indent).filter(|owner| role::is_field(&owner.role) && owner.role != "combobox") {
                Some(field) => (field.value, field.tail) = (text, node.tail),
                None => builder.push(indent, Node { name: tidy(&text), ..node }),
            }
        } else if role::is_field(&node.role) {
            builder.push(indent, Node { value: text, ..node });
        } else {
            let tail = node.tail.clone();
            builder.push(indent, node);
            if !text.is_empty() {
                builder.push(indent + 1, Node { role: "text".to_owned(), name: tidy(&text), tail, ..Node::default() });
            }
        }
    }
}

/// Reads the role, the name and the bracketed attributes, and returns what follows them.
fn read_key(key: &str) -> (Node, &str) {
    let (role, rest) = key.split_at(key.find([' ', ':']).unwrap_or(key.len()));
    let mut node = Node { role: role::canonical(role), ..Node::default() };
    let mut rest = rest.trim_start();
    if let Some((name, after)) = quoted::read(rest) {
        node.name = tidy(&name);
        rest = after.trim_start();
    } else if rest.starts_with('/') {
        // Playwright leaves a name unquoted when it begins and ends with a slash.
        let end = rest.find("/ [").or_else(|| rest.rfind('/')).map_or(0, |slash| slash + 1);
        node.name = tidy(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    while let Some((attribute, after)) = rest.strip_prefix('[').and_then(|inside| inside.split_once(']')) {
        let (name, value) = attribute.split_once('=').unwrap_or((attribute, "true"));
        let on = value != "false";
        match name {
            "ref" => node.reference = value.to_owned(),
            "checked" => node.state.checked = on,
            "pressed" => (node.state.checked, node.state.is_toggle) = (on, true),
            "password" => node.state.is_password = on,
            "readonly" => node.state.is_read_only = on,
            "current" => node.state.is_current = on,
            "next" => node.state.is_next = on,
            "partial" => node.state.is_partial = on,
            "columns" => {
                node.columns =
                    value.split_once('-').and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?))
            }
            "selected" => node.state.selected = on,
            "expanded" => node.state.expanded = Some(on),
            "disabled" => node.state.disabled = on,
            "active" => node.state.focused = on,
            "required" => node.state.required = on,
            "haspopup" => node.state.has_popup = on,
            _ => {}
        }
        rest = after.trim_start();
    }
    (node, rest)
}

fn scalar(text: &str) -> String {
    let text = text.trim();
    let unquoted = if text.starts_with('\'') { quoted::read_doubled(text) } else { quoted::read(text) };
    unquoted.filter(|(_, rest)| rest.is_empty()).map_or_else(|| text.to_owned(), |(value, _)| value)
}
