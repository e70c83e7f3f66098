//! BrowserGym's accessibility text: `[12] textbox 'Title' value='…', required`.

use super::quoted;
use super::snapshot::{Builder, Node, indented_lines};
use crate::page::role;
use crate::text::{is_tidy, tidy};

/// The text before the first of these ASCII marks, and the rest. Searching by bytes is several times faster than
/// by characters, and every line of every page comes through here.
fn split_before<const N: usize>(text: &str, marks: [u8; N]) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| marks.contains(&byte)).unwrap_or(text.len()))
}

pub fn parse(tree: &str, builder: &mut Builder) {
    for (indent, line, end) in indented_lines(tree) {
        let bracketed = line
            .strip_prefix('[')
            .map(|inside| split_before(inside, [b']']))
            .and_then(|(reference, rest)| Some((reference, rest.get(1..)?)));
        let (reference, line) = bracketed.map_or(("", line), |(reference, rest)| (reference, rest.trim_start()));
        let (role, rest) = split_before(line, *b" ,");
        let (name, rest) = match quoted::read(rest.trim_start()) {
            Some(named) => named,
            None if role.is_empty() || reference.is_empty() && rest.starts_with(' ') => continue,
            None => (String::new(), rest),
        };
        let mut node = Node {
            reference: reference.to_owned(),
            role: role::canonical(role),
            name: if is_tidy(&name) { name } else { tidy(&name) },
            tail: end - rest.len()..end,
            ..Node::default()
        };
        read_properties(rest, &mut node);
        builder.push(indent, node);
    }
}

fn read_properties(mut rest: &str, node: &mut Node) {
    loop {
        rest = &rest[rest.bytes().take_while(|byte| b" ,".contains(byte)).count()..];
        if rest.is_empty() {
            return;
        }
        let (name, after) = split_before(rest, *b"=,:");
        let (value, after) = match after.strip_prefix(['=', ':']).map(str::trim_start) {
            Some(value) => quoted::read(value).unwrap_or_else(|| {
                let (value, after) = value.split_once(',').unwrap_or((value, ""));
                (value.to_owned(), after)
            }),
            None => ("true".to_owned(), after),
        };
        let on = !value.eq_ignore_ascii_case("false");
        match name {
            "value" => node.value = value,
            "url" => node.href = value,
            "checked" | "pressed" => node.state.checked = on,
            "selected" => node.state.selected = on,
            "expanded" => node.state.expanded = Some(on),
            "disabled" => node.state.disabled = on,
            "focused" => node.state.focused = on,
            "required" => node.state.required = on,
            "hasPopup" => node.state.has_popup = on,
            _ => {}
        }
        rest = after;
    }
}
