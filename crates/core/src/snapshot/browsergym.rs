//! BrowserGym's accessibility text: `[12] textbox 'Title' value='…', required`.

use super::{Builder, Node, indented_lines, quoted};
use crate::role;
use crate::text::tidy;

pub fn parse(tree: &str, builder: &mut Builder) {
    for (indent, line, end) in indented_lines(tree) {
        let bracketed = line.strip_prefix('[').and_then(|inside| inside.split_once(']'));
        let (reference, line) = bracketed.map_or(("", line), |(reference, rest)| (reference, rest.trim_start()));
        let (role, rest) = line.split_at(line.find([' ', ',']).unwrap_or(line.len()));
        let (name, rest) = match quoted::read(rest.trim_start()) {
            Some(named) => named,
            None if role.is_empty() || reference.is_empty() && rest.starts_with(' ') => continue,
            None => (String::new(), rest),
        };
        let mut node = Node {
            reference: reference.to_owned(),
            role: role::canonical(role),
            name: tidy(&name),
            tail: end - rest.len()..end,
            ..Node::default()
        };
        read_properties(rest, &mut node);
        builder.push(indent, node);
    }
}

fn read_properties(mut rest: &str, node: &mut Node) {
    loop {
        rest = rest.trim_start_matches([' ', ',']);
        if rest.is_empty() {
            return;
        }
        let (name, after) = rest.split_at(rest.find(['=', ',', ':']).unwrap_or(rest.len()));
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
