"""The hook as a real process, with payloads built from each host's contract."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

RULE = "never force-push"
BASE = {"session_id": "s", "transcript_path": "/none", "hook_event_name": "UserPromptSubmit"}
PROMPTS = {
    "claude": {**BASE, "permission_mode": "default"},
    "gemini": {**BASE, "hook_event_name": "BeforeAgent", "timestamp": "2026-01-01T00:00:00Z"},
    "codex": {**BASE, "transcript_path": None, "turn_id": "", "model": "m", "permission_mode": "default"},
    "vscode": {"sessionId": "s", "hookEventName": "UserPromptSubmit", "timestamp": "2026-01-01T00:00:00Z"},
    "unknown": {},
}


@pytest.fixture
def hook(run, project):
    def send(prompt=None, payload=PROMPTS["claude"], environment=None, **more):
        data = {"cwd": str(project), **payload, **({} if prompt is None else {"prompt": prompt}), **more}
        done = run(
            "hook",
            stdin=json.dumps(data, ensure_ascii=False),
            **{"CLAUDE_CODE_ENTRYPOINT": "cli", **(environment or {})},
        )
        assert (done.returncode, done.stderr) == (0, "")
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        return lines[0] if len(lines) == 1 else lines

    return send


@pytest.fixture
def is_saved(project):
    return lambda: any("Never force-push." in path.read_text() for path in project.rglob("*.md"))


@pytest.mark.parametrize("host", PROMPTS)
def test_an_offer_reaches_person_and_model_and_the_reply_is_acted_on(hook, is_saved, host):
    offered = hook(RULE, PROMPTS[host])
    assert offered.keys() == {"systemMessage", "hookSpecificOutput"}
    assert offered["hookSpecificOutput"]["hookEventName"] == PROMPTS[host].get("hook_event_name", "UserPromptSubmit")
    assert all(
        "Want me to make this a rule?" in text
        for text in (offered["systemMessage"], offered["hookSpecificOutput"]["additionalContext"])
    )
    assert (
        hook("save rule", PROMPTS[host])["systemMessage"]
        == "Saved to knowledge/rules.md. To take it back: kmgrules undo"
    )
    assert is_saved()
    assert hook("fix the header", PROMPTS[host]) == {}


def test_cursor_has_no_cwd_and_no_message(hook, project, home, monkeypatch, is_saved):
    monkeypatch.chdir(home)
    payload = {
        "conversation_id": "c",
        "hook_event_name": "beforeSubmitPrompt",
        "cursor_version": "2",
        "workspace_roots": [str(project)],
        "cwd": None,
    }
    offered = hook(RULE, payload)
    assert (offered.keys(), "has not seen this" in offered["additional_context"]) == (
        {"continue", "additional_context"},
        True,
    )
    hook("agents", payload)
    assert (is_saved(), hook("hello", payload)) == (True, {"continue": True})


def test_copilot_gets_a_progress_line_and_cascade_only_feeds_review(hook, run):
    progress, final = hook(RULE, {"sessionId": "s", "timestamp": 1})
    assert (progress["type"], "Want me" in progress["message"], "Want me" in final["additionalContext"]) == (
        "progress",
        True,
        True,
    )
    assert (
        hook(None, {"agent_action_name": "pre_user_prompt", "tool_info": {"user_prompt": "never amend commits"}}) == {}
    )
    assert "Never amend commits." in run("review").stdout


def turn(kind, text):
    return json.dumps({"type": kind, "message": {"role": kind, "content": [{"type": "text", "text": text}]}}) + "\n"


RELAYED = 'Done.\nWant me to make this a rule? → knowledge/rules.md (project, team)\n"Never force-push."'


@pytest.mark.parametrize(
    ("agent", "entrypoint", "counts"),
    [
        ("Understood.", "cli", True),
        (RELAYED, "claude-vscode", True),
        ("Understood.", "claude-vscode", False),
        ("Shall I delete the branch?", "cli", False),
        (f"Let me know if I should go on.\n{RELAYED}", "cli", False),
        (None, "cli", False),
    ],
)
def test_a_bare_yes_counts_only_if_it_cannot_be_for_the_agent(hook, tmp_path, is_saved, agent, entrypoint, counts):
    transcript = tmp_path / "t.jsonl"
    transcript.write_text(
        turn("assistant", "Pushed.") + turn("user", RULE) + (turn("assistant", agent) if agent else ""),
        encoding="utf-8",
    )
    hook(RULE)
    answer = hook("yes", transcript_path=str(transcript), environment={"CLAUDE_CODE_ENTRYPOINT": entrypoint})
    assert is_saved() == counts
    if not counts:
        assert all(words in answer["systemMessage"] for words in ('"save rule"', "kmgrules review"))
        hook("save rule")
        assert is_saved()


def test_an_answer_to_the_agent_that_names_a_place_saves_nothing(hook, is_saved):
    assert [bool(hook(prompt)) for prompt in (RULE, "use cursor", "keep both")] == [True] * 3
    assert not is_saved()
    hook("put it in AGENTS.md")
    assert is_saved()


def test_injected_prompts_neither_trigger_answer_nor_expire(hook, is_saved):
    hook(RULE)
    for prompt, more in [
        ("agents", {"source": "system"}),
        ("always sign tags", {"agent_id": "a"}),
        ("<task-notification>x</task-notification> go", {}),
    ]:
        assert hook(prompt, **more) == {}
    assert (hook("agents", session_id="other"), is_saved()) == ({}, False)
    hook("<system-reminder>x</system-reminder>\nsave rule")
    assert is_saved()


def test_an_ordinary_prompt_expires_the_offer(hook, is_saved):
    assert [bool(hook(prompt)) for prompt in (RULE, "now fix the header", "save rule", RULE)] == [
        True,
        False,
        False,
        False,
    ]
    assert not is_saved()


def test_double_delivery_is_harmless(hook, project):
    for prompt in ("always run the tests before you push", "save rule"):
        with ThreadPoolExecutor(2) as pool:
            assert sorted(map(bool, pool.map(lambda _, text=prompt: hook(text, prompt_id=text), range(2)))) == [
                False,
                True,
            ]
    assert [path.read_text().count("Always run") for path in project.rglob("*.md")] == [1]


def test_the_same_reply_to_the_next_offer_is_no_second_delivery(hook):
    assert all(hook(prompt) for prompt in (RULE, "save rule", "never amend commits", "save rule"))


def test_lessons_are_offered_only_on_request_or_beside_a_rule(hook):
    assert hook("Figured it out, the cache was stale") == hook("update the docs") == {}
    assert "Lesson" in hook("capture a lesson: the cache was stale")["systemMessage"]
    assert "[2]" in hook("figured it out — and from now on always invalidate on write")["systemMessage"]


def test_the_start_supplies_rules_within_the_cap_and_says_what_did_not_fit(hook, lay_out):
    start = {**BASE, "hook_event_name": "SessionStart", "source": "startup"}
    assert hook(None, start) == {}
    lay_out(
        {
            "knowledge/me.md": "- Be brief. <!-- captured 2026-01-01 -->\n  ```\n  a  b\n  ```\n",
            "~/.kmgraph/triggers.md": "## Before a push\n- Apply: Lint it.\n",
        }
    )
    lay_out({"~/.claude/memory/FEEDBACK-a.md": "---\ntype: feedback\n---\nNo emoji.\n"})
    context = hook(None, start)["hookSpecificOutput"]["additionalContext"]
    assert all(
        part in context
        for part in ("From knowledge/me.md:\n- Be brief.\n", "Before a push:\n- Lint it.", "- No emoji.", "a  b")
    )
    assert hook(None, {"hook_event_name": "sessionStart", "cursor_version": "2"})["additional_context"] == context
    assert hook(None, {"sessionId": "s", "source": "new"}) == {"additionalContext": context}
    lay_out({"knowledge/rules.md": "".join(f"- Always check gadget {number} with care.\n" for number in range(500))})
    for more, cap in (({}, 10_000), ({"transcript_path": "/x/rollout-1.jsonl"}, 7500)):
        answer = hook(None, start, **more)
        assert cap - 500 < len(answer["hookSpecificOutput"]["additionalContext"]) <= cap
        assert "did not fit" in answer["systemMessage"]


def test_the_start_never_reads_through_a_link_out_of_the_project(hook, lay_out, project, home):
    lay_out({"~/private.md": "- the combination\n"}, "knowledge/")
    (project / "knowledge/rules.md").symlink_to(home / "private.md")
    assert "combination" not in json.dumps(hook(None, {"hook_event_name": "SessionStart"}))


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [([], ""), ([], "[1]"), ([], "[" * 10**5), (["--bad"], '{"prompt": 7}'), ([], '{"cwd": "\\u0000"}')],
)
def test_any_input_exits_zero_and_a_fault_is_shown_once(run, home, arguments, stdin):
    first, second = (run("hook", *arguments, stdin=stdin) for _ in range(2))
    assert (first.returncode, second.returncode, list(json.loads(first.stdout)), second.stdout) == (
        0,
        0,
        ["systemMessage"],
        "{}\n",
    )
    assert next(home.rglob("hook.log")).read_text()


def test_a_broken_policy_is_shown_once_and_the_rest_still_works(hook, lay_out):
    lay_out({"kmgrules.toml": "[trigger.x]\nmatch = '('"})
    assert "trigger.x.match" in hook("hello")["systemMessage"]
    assert hook(RULE)["systemMessage"].count("trigger.x") == 0


def test_the_cache_changes_only_the_time(hook, lay_out, home):
    assert hook("zork the big thing") == {}
    lay_out({"~/.kmgraph/kmgrules.toml": "[trigger.x]\nmatch = 'zork {x}'"})
    assert hook("zork the big thing")
    for path in home.rglob("cache/*"):
        path.write_bytes(path.read_bytes()[:-9])
    assert (
        "café"
        in hook("zork the café “now”", environment={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})[
            "systemMessage"
        ]
    )


def test_the_idle_path_imports_nothing_heavy(hook, project):
    hook("hello")
    payload = json.dumps({**BASE, "cwd": str(project), "prompt": "is the menu empty for you, or only when offline?"})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "kmgrules", "hook"], input=payload, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert ("json" in imported, imported & {"attr", "pyparsing", "typer", "filelock", "hashlib"}) == (True, set())
