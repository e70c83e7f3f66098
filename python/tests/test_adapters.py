import pytest
from conftest import EXAMPLES, LIVE, PASSWORD, ROOT, TASK, run_agent, stored_runs, trodden

VERSIONS = ["browser_use_0", "browser_use_1"]


@pytest.mark.parametrize("version", VERSIONS)
def test_browser_use_teaches_a_task(desk, version):
    told = run_agent(version, f"{version}.py", desk.url, TASK)
    assert told["success"], told
    desk.is_repeated_without_a_model()


@pytest.mark.parametrize("version", VERSIONS)
def test_browser_use_is_told_what_memory_knows(desk, version):
    trodden("learn", EXAMPLES)
    trodden("app", "helpdesk", "--add", desk.url)
    prompts = run_agent(version, f"{version}.py", desk.url, TASK)["prompts"]
    assert 'in combobox "Assignee' in prompts[0]
    if version == "browser_use_0":
        assert 'Memory suggests (sure): click link "Search is slow"' in prompts[2]
        assert trodden("learn", "history.json", "--task", TASK, "--tenant", "other")["steps"] == 7
        assert PASSWORD not in stored_runs("--tenant", "other")


def test_browsergym_learns_an_episode_and_plays_others_from_memory():
    with LIVE["fresh_app"](ROOT / "evals/apps/apps", "miniwob") as app:
        results = run_agent("browsergym", "miniwob.py", app["url"])
    assert all(result["rewards"] == [1, 1, 1] and "Memory suggests" in result["goal"] for result in results.values()), results


def test_puppeteer_is_recorded(desk):
    run_agent("node", "puppeteer.cjs", desk.url, TASK)
    desk.is_repeated_without_a_model()
