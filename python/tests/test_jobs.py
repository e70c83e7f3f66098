"""Calls that wait in the store, and what a server tells of its work."""

import os
import threading
from pathlib import Path
from urllib.parse import urlsplit

import offices
import pytest
from conftest import Server, command, eventually, serving, token, trodden
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from standardwebhooks import Webhook

from trodden import Memory, TroddenError

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


def ended(memory, key):
    return eventually(lambda: memory.job(key)["state"] == "ended") and memory.job(key)


def test_jobs_outlive_a_kill_and_write_nothing_twice(office, store):
    trodden("app", "office", "--add", office.url)
    doomed, has_all = Server("--max-browsers", 1), threading.Event()
    office.on_write = lambda: has_all.wait() and doomed.process.kill()
    names = ["Elm", "Fir", "Oak"]
    for name in names:
        assert Memory(url=doomed.url).start("add_client", {"name": name, "plan": "Free"}, key=name)["state"] == "pending"
    has_all.set()
    doomed.process.wait(120)
    with serving() as server:
        memory = Memory(url=server.url)
        statuses = [ended(memory, name)["result"]["status"] for name in names]
        assert sorted(statuses) in (["done", "done", "unknown"], ["done"] * 3)
        assert memory.start("add_client", {"name": "Oak", "plan": "Free"}, key="Oak")["key"] == "Oak"
        with pytest.raises(TroddenError, match="key"):
            memory.start("add_client", {"name": "Yew", "plan": "Free"}, key="Oak")
        ended(memory, "Oak")
    assert sorted(name for name, _ in office.all("clients")[3:]) == names


def test_an_approved_job_that_is_killed_after_its_write_is_unknown_and_not_unanswered(office):
    trodden("app", "office", "--add", office.url)
    doomed = Server()
    office.on_write, memory = doomed.process.kill, Memory(url=doomed.url)
    memory.start("drop_client", {"name": "Birch"}, key="k", by_model=True)
    trodden("approve", eventually(lambda: memory.job("k")["approval"]))
    doomed.process.wait(120)
    with serving() as server:
        assert ended(Memory(url=server.url), "k")["result"]["status"] == "unknown" and office.writes == ["clients/102/delete"]


def test_a_job_waits_for_its_approval_and_its_signed_webhook_is_sent_until_it_arrives(office, monkeypatch):
    trodden("app", "office", "--add", office.url)
    told = []

    def hear(request):
        told.append((request.headers["webhook-id"], Webhook(SECRET).verify(request.body, dict(request.headers))))
        return 200 if len(told) > 1 else 500, "", {}

    with offices.listening(hear) as address:
        monkeypatch.setenv("HOOK_SECRET", SECRET)
        Path("config.toml").write_text(f'[[webhooks]]\nname = "billing"\nurl = "{address}"\nsecret = "HOOK_SECRET"\n')
        with serving() as server:
            memory = Memory(url=server.url)
            with pytest.raises(TroddenError, match="no webhook"):
                memory.start("drop_client", {"name": "Birch"}, webhook=address)
            memory.start("drop_client", {"name": "Birch"}, key="k", webhook="billing", by_model=True)
            trodden("approve", eventually(lambda: memory.job("k")["approval"]))
            eventually(lambda: len(told) == 2)
    assert told[0][0] == told[1][0] and told[1][1]["data"]["result"]["status"] == "done" and office.writes == ["clients/102/delete"]


def test_outcomes_are_counted_by_tool_and_traced_under_the_caller_s_span(office, monkeypatch):
    trodden("app", "office", "--add", office.url)
    bearer, stranger, trace, spans = f"Bearer {token('default')}", f"Bearer {token('other')}", "4bf92f3577b34da6a3ce929d0e0e4736", []

    def collect(request):
        spans.extend(span for resource in ExportTraceServiceRequest.FromString(request.body).resource_spans for scope in resource.scope_spans for span in scope.spans)
        return 200, "", {}

    with offices.listening(collect) as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector)
        with serving() as server:
            for name in ["Cedar", "Nobody"]:
                server.send("/v1/call", {"tool": "get_plan", "arguments": {"name": name}}, Authorization=bearer, traceparent=f"00-{trace}-00f067aa0ba902b7-01")
            metrics = server.send("/metrics", Authorization=bearer)[1]
            assert "get_plan" not in server.send("/metrics")[1] + server.send("/metrics", Authorization=stranger)[1]
    for outcome in ['outcome="done",stop=""', 'outcome="stopped",stop="no_record"']:
        assert f'trodden_tool_calls_total{{app="office",tool="get_plan",{outcome}}} 1' in metrics
    facts = [{own.key: own.value.string_value for own in span.attributes} for span in spans if span.trace_id.hex() == trace]
    assert [(own["trodden.tool"], own["trodden.outcome"]) for own in facts] == [("get_plan", "done"), ("get_plan", "stopped")]
    assert "Cedar" not in str(spans)


def test_a_body_of_too_many_values_is_refused_unread():
    with serving() as server:
        status, said = server.send("/v1/learn", b'{"steps": [' + b"[]," * 4_000_000 + b"[]]}")
        assert status == 413 and "values" in said


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_postgresql_is_named_as_psql_takes_it(store, monkeypatch):
    url = urlsplit(store)
    trodden("learn", offices.TOOLS)
    assert trodden("tools", "--store", f"host=localhost port={url.port} dbname=postgres user=trodden password='{url.password}'")
    Path("passwords").write_text(f"localhost:{url.port}:*:trodden:{url.password}\n")
    for name, value in {"PGHOST": "localhost", "PGPORT": url.port, "PGUSER": "trodden", "PGPASSFILE": os.path.abspath("passwords")}.items():
        monkeypatch.setenv(name, str(value))
    assert trodden("tools", "--store", "postgres:///postgres")
    code, said = command("tools", "--store", f"{store}?sslmood=require")
    assert code == 1 and "sslmood" in said and url.password not in said, said
