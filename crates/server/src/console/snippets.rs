//! One call of a tool, written out for each kind of caller.

use serde_json::{Map, Value, json};
use trodden::Tool;
use trodden_page::text::of_json;

/// It stands for a key, since a copied one would be used for other requests too.
const KEY: &str = "YOUR-JOB-ID";
/// A shell fills these in, and refuses an address that is not set.
const CURL: &str = r#"curl "${TRODDEN_URL:?set it to the address of this server}/v1/call" ${TRODDEN_TOKEN:+--oauth2-bearer} $TRODDEN_TOKEN"#;

/// Each with its name.
pub fn all(tool: &Tool, arguments: &Map<String, Value>, url: &str, tenant: &str) -> [(&'static str, String); 5] {
    let mut fields = json!({"tool": tool.name, "arguments": arguments, "app": tool.app, "url": url});
    let mut named = vec![("app", tool.app.as_str()), ("url", url)];
    if tool.writes {
        fields["key"] = KEY.into();
        named.push(("key", KEY));
    }
    let setting =
        |(name, value): (&String, &Value)| format!(" --set {}", shell_word(&format!("{name}={}", of_json(value))));
    let flags = flags(&[&named[..], &[("tenant", tenant)]].concat());
    let [in_python, in_typescript] = match tenant {
        "" => Default::default(),
        named => [format!("tenant={}", json!(named)), json!({"tenant": named}).to_string()],
    };
    // Arguments are texts, numbers and lists of those, which JSON and Python spell alike.
    let keywords: String = named.iter().map(|(name, value)| format!(", {name}={}", json!(value))).collect();
    [
        (
            "Shell",
            format!("trodden call {}{}", tool.name, arguments.iter().map(setting).chain([flags]).collect::<String>()),
        ),
        ("curl", format!("{CURL} --json {}", shell_word(&fields.to_string()))),
        (
            "Python",
            format!(
                "from trodden import Memory\n\nwith Memory({in_python}) as memory:\n    result = memory.call({}, {}{keywords})\n    print(result[\"status\"], result[\"reason\"])",
                fields["tool"], fields["arguments"]
            ),
        ),
        (
            "TypeScript",
            format!(
                "import {{ Memory }} from \"trodden\";\n\nconst result = await new Memory({in_typescript}).call({fields:#});\nconsole.log(result.status, result.reason);"
            ),
        ),
        ("MCP", format!("{:#}", json!({"method": "tools/call", "params": {"name": "call", "arguments": fields}}))),
    ]
}

/// Those that have a value, each after a space.
pub fn flags(named: &[(&str, &str)]) -> String {
    named
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!(" --{name} {}", shell_word(value)))
        .collect()
}

/// No command line can hold a NUL.
fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "''".to_owned(), Into::into)
}
