//! Each prompt: its file, its role and the form of its reply.

use serde_json::{Map, Value, json};
use trodden_page::text::identifier;

use super::Role;

pub struct Prompt {
    name: &'static str,
    pub role: Role,
    pub text: &'static str,
    pub schema: fn() -> Value,
}

impl Prompt {
    /// It changes whenever the text or the schema does.
    pub fn version(&self) -> String {
        format!("{}@{}", self.name, &identifier('p', &[self.text, &(self.schema)().to_string()])[2..])
    }
}

/// Strict servers take only closed objects whose properties are all required.
fn object(properties: &[(&str, Value)]) -> Value {
    let names: Vec<&str> = properties.iter().map(|(name, _)| *name).collect();
    let properties: Map<String, Value> =
        properties.iter().map(|(name, schema)| ((*name).to_owned(), schema.clone())).collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

fn of(kind: &str) -> Value {
    json!({"type": kind})
}

fn text_or_null() -> Value {
    json!({"type": ["string", "null"]})
}

fn list_of(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn named_values() -> Value {
    list_of(object(&[("name", of("string")), ("value", of("string"))]))
}

fn one_of(words: &str) -> Value {
    json!({"type": "string", "enum": words.split(' ').collect::<Vec<_>>()})
}

pub const ACT: Prompt = Prompt {
    name: "act",
    role: Role::Act,
    text: include_str!("../../prompts/act.md"),
    schema: || {
        let actions =
            "click check uncheck hover fill select press goto back scroll dialog call workflow more done nothing stop";
        let step = object(&[
            ("action", one_of(actions)),
            ("ref", text_or_null()),
            ("value", text_or_null()),
            ("saves", of("boolean")),
        ]);
        object(&[("explanation", of("string")), ("notes", text_or_null()), ("steps", list_of(step))])
    },
};

pub const READ: Prompt = Prompt {
    name: "read",
    role: Role::Act,
    text: include_str!("../../prompts/read.md"),
    schema: || {
        let call = object(&[("tool", of("string")), ("arguments", named_values())]);
        object(&[
            ("explanation", of("string")),
            ("left_out", text_or_null()),
            ("reason", text_or_null()),
            ("calls", list_of(call)),
        ])
    },
};

pub const MEND: Prompt = Prompt {
    name: "mend",
    role: Role::Act,
    text: include_str!("../../prompts/mend.md"),
    schema: || {
        let edit = object(&[("old", of("string")), ("new", of("string"))]);
        object(&[("explanation", of("string")), ("verdict", one_of("edit redo stop")), ("edits", list_of(edit))])
    },
};

pub const COMPOSE: Prompt = Prompt {
    name: "compose",
    role: Role::Act,
    text: include_str!("../../prompts/compose.md"),
    schema: || object(&[("explanation", of("string")), ("process", text_or_null())]),
};

pub const DESCRIBE: Prompt = Prompt {
    name: "describe",
    role: Role::Learn,
    text: include_str!("../../prompts/describe.md"),
    schema: || object(&[("description", of("string")), ("parameters", named_values())]),
};

pub const JUDGE: Prompt = Prompt {
    name: "judge",
    role: Role::Judge,
    text: include_str!("../../prompts/judge.md"),
    schema: || {
        object(&[
            ("explanation", of("string")),
            ("answer", text_or_null()),
            ("verdict", one_of("success failure unsure")),
        ])
    },
};

pub const INDUCE: Prompt = Prompt {
    name: "induce",
    role: Role::Learn,
    text: include_str!("../../prompts/induce.md"),
    schema: || {
        let names = || list_of(of("string"));
        let stage = [
            ("first", of("integer")),
            ("last", of("integer")),
            ("description", of("string")),
            ("before", names()),
            ("after", names()),
        ];

        object(&[
            ("slots", named_values()),
            ("tool", of("string")),
            ("decides", of("boolean")),
            ("intent", of("string")),
            ("stages", list_of(object(&stage))),
        ])
    },
};

pub const CONDENSE: Prompt = Prompt {
    name: "condense",
    role: Role::Learn,
    text: include_str!("../../prompts/condense.md"),
    schema: || object(&[("step", of("integer")), ("element", of("string")), ("lesson", of("string"))]),
};

pub const COACH: Prompt = Prompt {
    name: "coach",
    role: Role::Coach,
    text: include_str!("../../prompts/coach.md"),
    schema: || object(&[("intervene", of("boolean")), ("advice", text_or_null()), ("run", text_or_null())]),
};
