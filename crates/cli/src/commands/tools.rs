use serde_json::Value;
use trodden::Tool;

use super::list::note_if_unknown;
use crate::failure::Result;
use crate::output;
use crate::settings::Settings;

/// List the tasks that memory has learned, as tools for `trodden call`
#[derive(clap::Args)]
pub struct Tools {
    /// Show this one with its parameters
    name: Option<String>,
    /// Only this app's
    #[arg(long, value_name = "APP")]
    app: Option<String>,
}

/// Give a tool, or one of its parameters, another name; former names keep working
#[derive(clap::Args)]
pub struct Rename {
    /// The tool's name
    tool: String,
    /// The new name
    name: String,
    /// Rename this parameter, and not the tool
    #[arg(long, value_name = "NAME")]
    parameter: Option<String>,
    /// The app whose tool it is [default: the only one with such a tool]
    #[arg(long, value_name = "APP")]
    app: Option<String>,
}

impl Tools {
    pub fn run(self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let app = self.app.map(|app| memory.app_named(&app)).transpose()?;
        if let Some(name) = &self.name {
            return show(&memory.tool(app.as_deref(), name)?, settings);
        }
        let tools = memory.tools(app.as_deref())?;
        if settings.json {
            return output::json(&tools);
        }
        note_if_unknown(&memory, app.as_deref())?;
        let of_app = |tools: &[Tool]| {
            let row = |tool: &Tool| vec![signature(tool), effect(tool), tool.description.clone()];
            let problems = tools.iter().flat_map(|tool| {
                tool.problems.iter().map(|problem| format!("  {} is not ready: {problem}", tool.name))
            });
            let heading = format!("{}: {}", tools[0].app, output::count(tools.len(), "tool"));
            [
                vec![String::new(), heading],
                output::table(&tools.iter().map(row).collect::<Vec<_>>(), "  "),
                problems.collect(),
            ]
            .concat()
        };
        output::lines(tools.chunk_by(|left, right| left.app == right.app).flat_map(of_app).skip(1))
    }
}

impl Rename {
    pub fn run(self, settings: &Settings) -> Result {
        let (memory, app) = (settings.open()?, self.app.as_deref());
        let tool = match &self.parameter {
            Some(parameter) => memory.rename_parameter(app, &self.tool, parameter, &self.name)?,
            None => memory.rename_tool(app, &self.tool, &self.name)?,
        };
        show(&tool, settings)
    }
}

/// Each parameter's name and schema, and whether it is required.
fn parameters(tool: &Tool) -> impl Iterator<Item = (&String, &Value, bool)> {
    let is_required =
        |name: &str| tool.parameters["required"].as_array().is_some_and(|names| names.iter().any(|own| own == name));
    tool.parameters["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(move |(name, schema)| (name, schema, is_required(name)))
}

pub fn signature(tool: &Tool) -> String {
    let names: Vec<String> = parameters(tool)
        .map(|(name, _, is_required)| format!("{name}{}", if is_required { "" } else { "?" }))
        .collect();
    format!("{}({})", tool.name, names.join(", "))
}

fn effect(tool: &Tool) -> String {
    let effect = if tool.writes { "writes" } else { "reads" };
    match tool.state {
        _ if tool.awaits_approval => "awaits approval".to_owned(),
        _ if !tool.ready => "not ready".to_owned(),
        Some(state) => format!("{effect}, {state:?}, by {:?}", tool.route).to_lowercase(),
        None => effect.to_owned(),
    }
}

fn kind(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["format"].as_str().or(schema["type"].as_str())) {
        (Some(options), _) => options.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" | "),
        (_, Some("array")) => format!("list of {}", kind(&schema["items"])),
        (_, Some("string")) | (_, None) => "text".to_owned(),
        (_, Some(kind)) => kind.to_owned(),
    }
}

fn show(tool: &Tool, settings: &Settings) -> Result {
    if settings.json {
        return output::json(tool);
    }
    let row = |(name, schema, is_required): (&String, &Value, bool)| {
        vec![
            name.clone(),
            if is_required { "required" } else { "optional" }.to_owned(),
            kind(schema),
            schema["examples"].get(0).map(|example| format!("such as {example}")).unwrap_or_default(),
        ]
    };
    let mut lines = vec![format!("{} of {} ({})", signature(tool), tool.app, effect(tool)), tool.description.clone()];
    lines.extend(output::table(&parameters(tool).map(row).collect::<Vec<_>>(), "  "));
    lines.extend(
        tool.state
            .map(|_| format!("Route: {}, since {}.", format!("{:?}", tool.route).to_lowercase(), tool.route_reason)),
    );
    lines.extend(tool.problems.iter().map(|problem| format!("Not ready: {problem}")));
    lines.extend((!tool.former_names.is_empty()).then(|| format!("Former names: {}", tool.former_names.join(", "))));
    output::lines(lines)
}
