//! What a form would send as the server wrote it, after the HTML standard's "constructing the entry list".

use indexmap::IndexMap;
use scraper::ElementRef;

use super::Item;
use crate::markup::{ancestors, element_text};
use crate::text::fold;

/// A control without a name is never submitted, but a script may send its value. It is known by `#` and its id.
pub fn is_submitted(field: &str) -> bool {
    !field.starts_with('#')
}

/// A page's forms in order. The controls that belong to none make one more.
pub fn forms_of(root: ElementRef, address: &str) -> Vec<Item> {
    let is_form = |element: &ElementRef| element.value().name() == "form";
    let labels = root.descendent_elements().filter(|element| element.value().name() == "label");
    let labels: IndexMap<&str, ElementRef> = labels.filter_map(|label| Some((label.attr("for")?, label))).collect();
    let mut forms: IndexMap<_, Item> = IndexMap::new();
    // A form that begins between the rows of a table is left empty by the parser, and still owns what follows it.
    let mut emptied = None;
    for element in root.descendent_elements() {
        if is_form(&element) {
            emptied = Some(element).filter(|form| !form.has_children());
        }
        if !matches!(element.value().name(), "input" | "select" | "textarea") || is_left_out(element) {
            continue;
        }
        let named = |id| root.descendent_elements().find(|form| is_form(form) && form.attr("id") == Some(id));
        let owner = element.attr("form").and_then(named).or_else(|| ancestors(element).find(is_form)).or(emptied);
        let form = forms.entry(owner.map(|form| form.id())).or_default();
        let label = ancestors(element).find(|outer| outer.value().name() == "label");
        add_control(form, element, label.or_else(|| labels.get(element.attr("id")?).copied()));
    }
    forms.values_mut().for_each(|form| form.entries.retain(|(name, _)| is_submitted(name)));
    forms.into_values().map(|form| Item { page: address.to_owned(), ..form }).collect()
}

fn is_left_out(control: ElementRef) -> bool {
    let disables = |outer: ElementRef| match outer.value().name() {
        "template" => true,
        "fieldset" => outer.attr("disabled").is_some(),
        _ => false,
    };
    control.attr("disabled").is_some() || ancestors(control).any(disables)
}

fn add_control(form: &mut Item, control: ElementRef, label: Option<ElementRef>) {
    let name = match (control.attr("name").filter(|name| !name.is_empty()), control.attr("id")) {
        (Some(name), _) => name.to_owned(),
        (None, Some(id)) => format!("#{id}"),
        (None, None) => return,
    };
    match (control.value().name(), control.attr("type").unwrap_or_default().to_lowercase().as_str()) {
        ("select", _) => add_select(form, &name, control),
        ("textarea", _) => add_text(form, &name, &control.text().collect::<String>()),
        (_, "submit" | "button" | "image" | "reset") => {}
        (_, kind @ ("checkbox" | "radio")) => {
            let code = control.attr("value").unwrap_or("on").to_owned();
            let is_one_of_several = kind == "checkbox" && form.options.contains_key(&name);
            let values = form.fields.declare(&name, is_one_of_several);
            if control.attr("checked").is_some() {
                values.push(code.clone());
                form.entries.push((name.clone(), code.clone()));
            }
            form.options.entry(name).or_default().push((label.map(element_text).unwrap_or_default(), code));
        }
        (_, kind) => {
            add_text(form, &name, control.attr("value").unwrap_or_default());
            if kind == "hidden" {
                form.hidden.insert(name);
            } else if kind == "file" {
                form.files.insert(name);
            }
        }
    }
}

fn add_text(form: &mut Item, name: &str, text: &str) {
    form.fields.add(name, text);
    form.entries.push((name.to_owned(), text.to_owned()));
}

fn add_select(form: &mut Item, name: &str, list: ElementRef) {
    let options: Vec<ElementRef> = list.descendent_elements().filter(|own| own.value().name() == "option").collect();
    let text = |option: &ElementRef| fold(&option.text().collect::<String>());
    let code = |option: &ElementRef| option.attr("value").map_or_else(|| text(option), str::to_owned);
    let is_offered = |option: &&ElementRef| option.attr("disabled").is_none();
    let mut chosen: Vec<&ElementRef> = options.iter().filter(|option| option.attr("selected").is_some()).collect();
    let is_multiple = list.attr("multiple").is_some();
    if !is_multiple {
        let has_default = list.attr("size").is_none_or(|size| size == "1");
        chosen = chosen.pop().or(options.iter().find(is_offered).filter(|_| has_default)).into_iter().collect();
    }
    let codes: Vec<String> = chosen.into_iter().filter(is_offered).map(code).collect();
    form.entries.extend(codes.iter().map(|code| (name.to_owned(), code.clone())));
    form.fields.declare(name, is_multiple).extend(codes);
    let offered = options.iter().filter(is_offered).map(|option| (text(option), code(option)));
    form.options.entry(name.to_owned()).or_default().extend(offered);
}
