//! Roles in one spelling, and the families that behave alike.

/// The ARIA name for a role as BrowserGym, Playwright or an HTML tag gives it.
pub fn canonical(role: &str) -> String {
    let role = role.trim().to_ascii_lowercase();
    let known = match role.as_str() {
        "statictext" => "text",
        "labeltext" => "label",
        "rootwebarea" => "document",
        "image" => "img",
        "gridcell" | "layouttablecell" | "td" => "cell",
        "layouttablerow" | "tr" => "row",
        "layouttable" | "grid" => "table",
        "alertdialog" => "dialog",
        "menulistpopup" => "listbox",
        "disclosuretriangle" | "summary" => "button",
        "descriptionlistterm" => "term",
        "descriptionlistdetail" => "definition",
        "a" => "link",
        "li" => "listitem",
        "input" | "textarea" => "textbox",
        "select" => "combobox",
        _ => return role,
    };
    known.to_owned()
}

/// Roles that a redesign often swaps for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Takes typed text or a choice from a list.
    Field,
    Toggle,
    /// A button, a link, a tab or an entry of a menu.
    Command,
    Choice,
    Other,
}

pub fn family(role: &str) -> Family {
    match role {
        "textbox" | "searchbox" | "combobox" | "spinbutton" | "slider" | "date" | "inputtime" => Family::Field,
        "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio" => Family::Toggle,
        "button" | "link" | "menuitem" | "tab" | "treeitem" => Family::Command,
        "option" => Family::Choice,
        _ => Family::Other,
    }
}

pub fn is_field(role: &str) -> bool {
    family(role) == Family::Field
}

pub fn is_control(role: &str) -> bool {
    family(role) != Family::Other
}

pub fn is_cell(role: &str) -> bool {
    matches!(role, "cell" | "rowheader" | "columnheader")
}
