"""The main fields of what `Memory` takes and gives. A result may have more; the server's /openapi.json lists them all."""

from typing import Any, Literal, NotRequired, TypedDict

Evidence = Literal["claim", "judge", "person", "check"]


class Learned(TypedDict):
    id: str
    app: str
    new: bool
    success: bool
    secrets: list[str]


class Recalled(TypedDict):
    text: str
    workflows: list[str]
    tools: list[str]
    tokens: int


class Suggestion(TypedDict):
    action: str | None
    ref: str | None
    value: str | None
    description: str | None
    confidence: float
    sure: bool
    workflow: str | None
    finished: bool
    advice: str | None


class RunSummary(TypedDict):
    id: str
    task: str
    success: bool
    evidence: Evidence
    lesson: str


class Workflow(TypedDict):
    id: str
    app: str
    description: str
    slots: list[str]
    steps: int
    support: int
    status: str


class WorkflowDetails(Workflow):
    actions: list[dict[str, Any]]
    runs: list[RunSummary]


class Forgotten(TypedDict):
    runs: int
    workflows: int
    intents: int


class Unresolved(TypedDict):
    key: str
    app: str
    task: str
    write: str


class Tool(TypedDict):
    name: str
    app: str
    description: str
    parameters: dict[str, Any]
    result: dict[str, Any]
    writes: bool
    destructive: bool
    ready: bool
    awaits_approval: bool
    route: Literal["page", "request"]
    route_reason: str
    problems: list[str]


class ProposedCall(TypedDict):
    tool: str
    arguments: dict[str, Any]


class Proposal(TypedDict):
    task: str
    tool: NotRequired[str]
    arguments: NotRequired[dict[str, Any]]
    calls: NotRequired[list[ProposedCall]]


class Record(TypedDict):
    address: str | None
    number: str | None


class ProcessCall(TypedDict):
    name: str
    task: str
    status: Literal["done", "done_before", "exists", "skipped", "rehearsed", "planned", "stopped", "unknown"]


class Result(TypedDict):
    status: Literal["done", "stopped", "unknown"]
    answer: str | None
    rows: list[Any] | None
    record: Record | None
    downloads: list[str]
    proposals: list[Proposal]
    reason: str
    steps: int
    model_calls: int
    retryable: bool
    verified: bool
    key: str
    run: str | None
    approval: NotRequired[dict[str, Any] | None]
    calls: NotRequired[list[ProcessCall]]


class Job(TypedDict):
    key: str
    state: Literal["pending", "awaits_approval", "ended"]
    approval: str | None
    result: Result | None
    error: dict[str, Any] | None


class CallEntry(TypedDict):
    at: str
    app: str
    caller: str
    by_model: bool
    is_process: bool
    tools: list[dict[str, Any]]
    approved_by: str | None
    outcome: Literal["begun", "done", "stopped", "unknown", "refused"]
    key: str | None
    task: str | None


class ProgramText(TypedDict):
    text: str
    last_stop: dict[str, Any] | None
    is_changed: bool


class Mended(TypedDict):
    status: Literal["unchanged", "mended", "proposed", "stopped"]
    reason: str
    revised: dict[str, Any] | None
    rehearsal: Result


class Step(TypedDict):
    action: str
    ref: NotRequired[str]
    value: NotRequired[str]


class View(TypedDict):
    session: str
    recalled: str | None
    refused: str | None
    notes: list[str]
    url: str
    title: str
    page: str
    parts: int
    suggestion: Suggestion
    result: Result | None
