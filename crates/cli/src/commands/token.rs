use serde_json::json;
use trodden::Right;

use crate::failure::{Failure, Result};
use crate::output;
use crate::settings::Settings;
use crate::terminal::say;

/// Make, list and revoke the API's tokens
///
/// Once a store has had a token, every request to its servers needs one.
#[derive(clap::Args)]
pub struct Token {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a new token for --tenant; only its hash is stored
    Create {
        /// What it is for
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
        /// Any of read, write, run, edit and approve [default: read,write,run, or read,run with --tools]
        #[arg(long, value_delimiter = ',', value_parser = right)]
        rights: Vec<Right>,
        /// The only tools that it may call, each as NAME or NAME@APP
        #[arg(long, value_delimiter = ',')]
        tools: Vec<String>,
    },
    /// List the tokens of --tenant, or of all
    List,
    /// Revoke a token, at once on every server
    Revoke { id: String },
}

fn right(word: &str) -> std::result::Result<Right, &'static str> {
    Right::ALL
        .into_iter()
        .find(|right| right.name() == word.trim())
        .ok_or("the rights are read, write, run, edit and approve")
}

fn table(tokens: Vec<trodden::Token>, settings: &Settings) -> Result {
    if settings.json {
        return output::json(&tokens);
    }
    let row = |token: trodden::Token| {
        let rights: Vec<&str> = token.rights.iter().map(|right| right.name()).collect();
        vec![
            token.id,
            token.tenant,
            if rights.is_empty() { "revoked".to_owned() } else { rights.join(",") },
            token.at,
            token.name,
            token.tools.join(","),
        ]
    };
    let head = ["id", "tenant", "rights", "made", "name", "tools"].map(str::to_owned).to_vec();
    output::lines(output::table(&[head].into_iter().chain(tokens.into_iter().map(row)).collect::<Vec<_>>(), ""))
}

impl Token {
    pub fn run(self, settings: &Settings) -> Result {
        match self.action {
            Action::Create { name, mut rights, tools } => {
                if rights.is_empty() {
                    rights = if tools.is_empty() {
                        vec![Right::Read, Right::Write, Right::Run]
                    } else {
                        vec![Right::Read, Right::Run]
                    };
                }
                let (token, text) = settings.open()?.create_token(&name, &rights, &tools)?;
                say(&format!(
                    "Made the token {} for the tenant {:?}. It is shown only this once.\n",
                    token.id, token.tenant
                ));
                if settings.json {
                    output::json(&json!({"id": token.id, "token": text}))
                } else {
                    output::lines([text])
                }
            }
            Action::List => table(
                settings
                    .open_each()?
                    .iter()
                    .map(|memory| memory.tokens())
                    .collect::<trodden::Result<Vec<_>>>()?
                    .concat(),
                settings,
            ),
            Action::Revoke { id } => {
                for memory in settings.open_each()? {
                    match memory.revoke_token(&id) {
                        Err(error) if error.kind() == trodden::ErrorKind::NotFound => {}
                        revoked => return table(vec![revoked?], settings),
                    }
                }
                Err(Failure::new("there is no token with that id", "`trodden token list` shows the ids"))
            }
        }
    }
}
