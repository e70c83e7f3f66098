//! Chat servers that answer as each provider does.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use trodden_models::{Chat, Protocol, Question, Server, Usage};

struct Provider {
    chat: Chat,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Provider {
    /// `answer` gets each request's body and the number of those before it. A pause in seconds goes with a 429.
    fn serve(protocol: Protocol, answer: impl Fn(&Value, usize) -> (u16, Value) + Send + 'static) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let base = format!("http://{}", server.server_addr());
        let requests = Arc::<Mutex<Vec<Value>>>::default();
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let (status, reply) = answer(&body, log.lock().unwrap().len());
                log.lock().unwrap().push(body);
                let pause = format!("Retry-After: {}", reply["pause"].as_u64().unwrap_or(0));
                let response = tiny_http::Response::from_string(reply.to_string()).with_status_code(status);
                request.respond(response.with_header(pause.parse::<tiny_http::Header>().unwrap())).unwrap();
            }
        });
        Self { chat: Chat::new(protocol, "a", Server::new(&base, None, Duration::from_secs(20))), requests }
    }

    fn ask_about(&self, page: &str) -> Result<Value, String> {
        let schema = json!({"type": "object", "properties": {"explanation": {}, "action": {}}});
        let question = Question { system: "Rules", opening: "Task\n", user: page, schema: &schema, deadline: None };
        self.chat.ask(&question, &mut Usage::default(), |_| Ok(()), Ok).map_err(|error| error.to_string())
    }

    fn ask(&self) -> Result<Value, String> {
        self.ask_about("Page")
    }

    fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

fn completion() -> (u16, Value) {
    (200, json!({"choices": [{"message": {"content": "{\"ok\": true}"}, "finish_reason": "stop"}]}))
}

fn limits(body: &Value) -> Vec<&str> {
    body.as_object().unwrap().keys().map(String::as_str).filter(|key| key.starts_with("max_")).collect()
}

#[test]
fn one_limit_is_sent_and_a_refused_one_is_not_sent_again() {
    let refusals = [
        (
            400,
            json!([{"error": {"code": 400, "message": "Unknown name \"max_tokens\"", "status": "INVALID_ARGUMENT"}}]),
        ),
        (
            422,
            json!({"object": "error", "message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "max_tokens"], "msg": "Extra inputs are not permitted"}]}}),
        ),
        (
            400,
            json!({"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}),
        ),
    ];
    for refusal in refusals {
        let provider = Provider::serve(Protocol::OpenAi, move |body, _| {
            if body["max_tokens"].is_null() { completion() } else { refusal.clone() }
        });
        assert_eq!([provider.ask(), provider.ask()], [Ok(json!({"ok": true})), Ok(json!({"ok": true}))]);
        let requests = provider.requests();
        let sent: Vec<Vec<&str>> = requests.iter().map(limits).collect();
        assert_eq!(sent, [["max_tokens"], ["max_completion_tokens"], ["max_completion_tokens"]]);
        assert_eq!(requests[0]["max_tokens"], 16_000);
    }
}

#[test]
fn a_limit_that_is_larger_than_the_context_is_left_to_the_server() {
    let provider = Provider::serve(Protocol::OpenAi, |body, _| match limits(body).is_empty() {
        true => completion(),
        false => (
            400,
            json!({"message": "The maximum context length is 8192 tokens, and you requested 16000 in the completion."}),
        ),
    });
    assert!(provider.ask().is_ok());
}

#[test]
fn a_context_that_is_too_small_is_named() {
    let counted = |read: u64, written: u64, reason: &str| {
        let mut reply = completion().1;
        reply["usage"] = json!({"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written});
        reply["choices"][0]["finish_reason"] = reason.into();
        (200, reply)
    };
    let refusal = (400, json!({"error": {"message": "the request exceeds the available context size"}}));
    let page = "word ".repeat(5_000);
    for answer in [counted(4096, 20, "stop"), counted(2050, 20, "stop"), counted(3900, 196, "length"), refusal] {
        let provider = Provider::serve(Protocol::OpenAi, move |_, _| answer.clone());
        assert!(provider.ask_about(&page).unwrap_err().contains("context is too small"));
        assert_eq!(provider.requests().len(), 1);
    }
    assert!(Provider::serve(Protocol::OpenAi, move |_, _| counted(5100, 20, "stop")).ask_about(&page).is_ok());
}

#[test]
fn a_reply_that_is_cut_off_or_declined_is_paid_for_once() {
    for (protocol, reply, said) in [
        (
            Protocol::OpenAi,
            json!({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}),
            "16000 tokens",
        ),
        (Protocol::OpenAi, json!({"choices": [{"message": {"refusal": "Not this."}}]}), "Not this."),
        (Protocol::Anthropic, json!({"content": [], "stop_reason": "max_tokens"}), "16000 tokens"),
        (
            Protocol::Anthropic,
            json!({"content": [], "stop_reason": "refusal", "stop_details": {"category": "cyber"}}),
            "(cyber)",
        ),
    ] {
        let provider = Provider::serve(protocol, move |_, _| (200, reply.clone()));
        assert!(provider.ask().unwrap_err().contains(said), "{said}");
        assert_eq!(provider.requests().len(), 1);
    }
}

#[test]
fn an_error_inside_a_200_is_an_error() {
    let failed = json!({"choices": [{"finish_reason": "error", "error": {"code": 502, "message": "Upstream is down"}, "message": {"content": "{}"}}]});
    let provider = Provider::serve(
        Protocol::OpenAi,
        move |_, earlier| if earlier == 0 { (200, failed.clone()) } else { completion() },
    );
    assert_eq!(provider.ask(), Ok(json!({"ok": true})));

    let provider =
        Provider::serve(Protocol::OpenAi, |_, _| (200, json!({"error": {"code": 402, "message": "No credits"}})));
    assert_eq!(
        (provider.ask(), provider.requests().len()),
        (Err("the model's server answered 402: No credits".to_owned()), 1)
    );
}

#[test]
fn content_may_be_a_list_of_blocks() {
    let blocks = json!([{"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}, {"type": "text", "text": "{\"ok\": true}"}]);
    let provider =
        Provider::serve(Protocol::OpenAi, move |_, _| (200, json!({"choices": [{"message": {"content": blocks}}]})));
    assert_eq!(provider.ask(), Ok(json!({"ok": true})));
}

#[test]
fn the_effort_the_schema_s_order_and_the_marks_for_caching_reach_the_server() {
    let mark = json!({"type": "ephemeral"});
    let mut provider =
        Provider::serve(Protocol::Anthropic, |_, _| (200, json!({"content": [{"type": "text", "text": "{}"}]})));
    (provider.chat.effort, provider.chat.reply_tokens) = (Some("low".to_owned()), 900);
    provider.ask().unwrap();
    let body = &provider.requests()[0];
    assert_eq!([&body["system"][0]["cache_control"], &body["messages"][0]["content"][0]["cache_control"]], [&mark; 2]);
    assert_eq!(json!([body["output_config"]["effort"], body["max_tokens"]]), json!(["low", 900]));
    assert!(body.to_string().contains(r#"{"explanation":{},"action":{}}"#));

    let mut provider = Provider::serve(Protocol::OpenAi, |_, _| completion());
    provider.chat.effort = Some("low".to_owned());
    provider.ask().unwrap();
    provider.chat.model = "anthropic/a".to_owned();
    provider.ask().unwrap();
    let [plain, routed] = <[Value; 2]>::try_from(provider.requests()).unwrap();
    assert_eq!(json!([plain["reasoning_effort"], plain["messages"][1]["content"]]), json!(["low", "Task\nPage"]));
    assert_eq!(routed["messages"][1]["content"][0]["cache_control"], mark);
}

#[test]
fn a_short_pause_is_waited_out_and_one_of_an_hour_is_not() {
    let busy = |pause: u64| {
        Provider::serve(
            Protocol::OpenAi,
            move |_, earlier| if earlier == 0 { (429, json!({"pause": pause})) } else { completion() },
        )
    };
    assert!(busy(3600).ask().unwrap_err().contains("429"));
    assert!(busy(1).ask().is_ok());
}

fn message(stop_reason: &str, text: &str) -> (u16, Value) {
    (200, json!({"content": [{"type": "text", "text": text}], "stop_reason": stop_reason}))
}

#[test]
fn a_refused_format_goes_into_the_prompt_and_a_reply_that_broke_its_schema_is_discarded() {
    let provider = Provider::serve(Protocol::Anthropic, |body, earlier| match earlier {
        _ if !body["output_config"]["format"].is_null() => (400, json!({"error": {"message": "Extra inputs"}})),
        1 => message("schema_enforcement_failed", "{\"ok\": false}"),
        _ => message("end_turn", "{\"ok\": true}"),
    });
    assert_eq!(provider.ask(), Ok(json!({"ok": true})));
    let requests = provider.requests();
    assert!(requests.len() == 3 && requests[2]["system"].to_string().contains("explanation"), "{requests:?}");
}

#[test]
fn azure_gets_its_version_after_the_path_and_its_own_header() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let base = format!("http://{}/openai/deployments/a?api-version=2025-01-01", server.server_addr());
    let chat = Chat::new(Protocol::OpenAi, "a", Server::new(&base, Some("k-1"), Duration::from_secs(20)));
    let asking = std::thread::spawn(move || Provider { chat, requests: Arc::default() }.ask());
    let request = server.recv().unwrap();
    assert_eq!(request.url(), "/openai/deployments/a/chat/completions?api-version=2025-01-01");
    assert!(request.headers().iter().any(|own| own.field.equiv("api-key") && own.value == "k-1"));
    request.respond(tiny_http::Response::from_string(completion().1.to_string())).unwrap();
    assert!(asking.join().unwrap().is_ok());
}
