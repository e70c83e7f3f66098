use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// Add a tip for an app or a page, or list the app's tips
///
/// Notes stand at the top of what `recall` gives for the app, and so in the prompt of a model that acts there.
#[derive(clap::Args)]
pub struct Note {
    /// The tip, in up to 500 characters
    text: Option<String>,
    /// The app's name, or one of its origins
    #[arg(long)]
    app: String,
    /// It is only about the pages at this path or below it, where * stands for any one part
    #[arg(long, value_name = "PATH", requires = "text")]
    page: Option<String>,
    /// Erase the note with this number
    #[arg(long, value_name = "NUMBER", conflicts_with = "text")]
    remove: Option<usize>,
}

impl Note {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        if let Some(text) = &self.text {
            memory.add_note(&self.app, self.page.as_deref(), text)?;
        } else if let Some(id) = self.remove {
            memory.forget_note(&self.app, id)?;
        }
        let notes = memory.notes(&self.app)?;
        if settings.json {
            return output::json(&notes);
        }
        super::list::note_if_unknown(&memory, Some(&self.app))?;
        let row =
            |note: trodden::Note| vec![note.id.to_string(), note.page.unwrap_or("every page".to_owned()), note.text];
        output::lines(output::table(&notes.into_iter().map(row).collect::<Vec<_>>(), ""))
    }
}
