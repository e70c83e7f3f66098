//! What an address and a form say.

/// Each page reads the fields that it knows.
#[derive(Default)]
pub struct Fields {
    pub id: String,
    pub app: String,
    pub text: String,
    pub command: String,
    /// Which of several things is meant: an outcome, a kind of result, a parameter or an element.
    pub which: String,
    /// A version, or a proposal.
    pub number: usize,
    /// From 0.
    pub page: usize,
    /// The values for a tool's parameters, whose fields begin with [`VALUE`].
    pub values: Vec<(String, String)>,
}

pub const VALUE: &str = "set.";

impl Fields {
    /// Of two with one name, the later counts.
    pub fn of(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut fields = Self::default();
        for (name, value) in pairs {
            let (number, value) = (value.parse::<u16>().unwrap_or_default().into(), value.replace("\r\n", "\n"));
            match name.as_str() {
                "id" => fields.id = value,
                "app" => fields.app = value,
                "text" => fields.text = value,
                "command" => fields.command = value,
                "which" => fields.which = value,
                "number" => fields.number = number,
                "page" => fields.page = number,
                _ => fields.values.extend(name.strip_prefix(VALUE).map(|name| (name.to_owned(), value))),
            }
        }
        fields
    }

    /// The app, if one is named.
    pub fn only_app(&self) -> Option<&str> {
        Some(self.app.as_str()).filter(|app| !app.is_empty())
    }

    /// The items of this page, and one more, which shows that another page follows.
    pub fn range(&self, size: usize) -> std::ops::Range<usize> {
        self.page * size..(self.page + 1) * size + 1
    }
}
