import time
from pathlib import Path

import pytest

from alphaloom.errors import InputError
from alphaloom.formulas import parse
from alphaloom.formulas.tree import canonical
from alphaloom.methods import fit_method
from alphaloom.methods.searches.alphaagent import AlphaAgent
from alphaloom.methods.searches.common.replies import formulas_in
from tests.builders import quick_params, small_dataset
from tests.methods.scripted_server import ScriptedServer, completion

GOOD, OTHER = "Div($close,Mean($close,40d))", "Corr($close,Log($volume / Ref($volume,5)),30)"
SECRET = "sk-not-a-real-key"


@pytest.fixture
def serve():
    """The replies in turn, and then the last for ever. A number is seconds of silence."""
    servers = []

    def start(*replies):
        def script(request):
            reply = replies[min(len(servers[-1].requests), len(replies)) - 1]
            if isinstance(reply, float):
                time.sleep(reply)
            return reply if isinstance(reply, tuple) else completion(str(reply))

        servers.append(ScriptedServer(script))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def fitted(server, method="alphaagent", **agent):
    settings = {
        f"agent__{key}": value for key, value in ({"url": server.url, "model": "m", "rounds": 2} | agent).items()
    }
    return fit_method(method, small_dataset(), quick_params(**settings))


def last_prompt(server):
    return server.requests[-1][1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "reply",
    [
        f"Hypothesis: $close reverts\nFormula: {GOOD}\nFormula: {OTHER}",
        f"**Formula 1:** `{GOOD}`\n\n2. {OTHER}.",
        f'```json\n{{"hypothesis": "x", "formulas": ["{GOOD}", "{OTHER}"]}}\n```',
        f"<think>perhaps Log($open)</think>\n- alpha = {GOOD}  # reversal\n| b | {OTHER} |",
    ],
)
def test_formulas_are_found_however_a_reply_is_laid_out(reply):
    assert formulas_in(reply) == [GOOD, OTHER]


def test_bad_replies_are_survived_and_never_run(serve, tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch() or $close"
    bad = [
        code,
        "Abs(" * 9000 + "$close",
        "Mean($pe,5)",
        "Ref($close,-1) / $close",
        "Mean($close,900) / $close",
        "$close",
    ]
    junk = [
        (200, b"<html>"),
        (200, {"choices": []}),
        completion(None),
        (200, {"choices": [{"message": {"content": 3}}]}),
    ]
    server = serve(*junk, "\n".join(bad), GOOD)
    assert list(map(str, fitted(server, rounds=6).model.formulas)) == [GOOD]
    assert last_prompt(server).count("refused") >= len(bad)
    assert not (tmp_path / "ran").exists()


def test_rate_limits_errors_and_time_outs_are_retried(serve):
    server = serve((429, {}), (503, {}), 1.0, GOOD)
    assert list(map(str, fitted(server, rounds=1, timeout=0.5).model.formulas)) == [GOOD]
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("reply", "problem"),
    [((500, {}), "answered 500. .* in a row: 5"), ((404, {}), "check agent.url"), ("No idea.", "wrote no formula")],
)
def test_an_endpoint_that_never_helps_is_named(serve, reply, problem):
    with pytest.raises(InputError, match=problem):
        fitted(serve(reply), rounds=9, retries=0)


def test_options_that_a_reasoning_model_refuses_are_not_sent_again(serve):
    server = serve(
        (400, {"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}),
        (400, {"error": {"message": "Unsupported value: 'temperature' does not support 0.8 with this model."}}),
        GOOD,
    )
    assert list(map(str, fitted(server).model.formulas)) == [GOOD]
    options = [request.keys() - {"model", "messages", "seed"} for _, request in server.requests]
    assert options[0] == {"max_tokens", "temperature"}
    assert options[2:] == [{"max_completion_tokens"}] * 2


def test_the_endpoints_reason_is_shown_without_the_key(serve, monkeypatch):
    monkeypatch.setenv("ALPHALOOM_API_KEY", SECRET)
    with pytest.raises(InputError, match=r"answered 400 \(max_tokens is too large for \*\*\*\)"):
        fitted(serve((400, {"error": {"message": f"max_tokens is too large\nfor {SECRET}\x1b"}})))


def test_a_model_that_thinks_past_its_tokens_is_named(serve):
    with pytest.raises(InputError, match="agent.max_tokens"):
        fitted(serve((200, {"choices": [{"finish_reason": "length", "message": {"content": ""}}]})))


def test_a_short_run_blames_the_endpoint_and_not_the_model(serve):
    with pytest.raises(InputError, match="answered 500"):
        fitted(serve((500, {})), rounds=2, retries=0)


def test_there_is_no_default_host_and_no_redirect(serve, monkeypatch):
    elsewhere = ScriptedServer(lambda request: completion(GOOD))
    monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
    with pytest.raises(InputError, match="set agent.url and agent.model"):
        fit_method("rdagent", small_dataset(), quick_params(agent__model="m"))
    with pytest.raises(InputError, match="answered 307"):
        fitted(serve((307, {}, {"Location": f"{elsewhere.url}/chat/completions"})), rounds=9)
    assert elsewhere.requests == []


def test_the_key_goes_to_the_endpoint_and_nowhere_else(cli, project, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-host")
    server = serve(GOOD, GOOD, (401, {"error": {"message": f"bad key {SECRET}"}}))
    command = ["fit", "alphaagent", "--out", "run", "-S", f"agent.url={server.url}", "-S", "agent.model=m"]
    cli(*command, "-S", "agent.rounds=1")
    monkeypatch.setenv("ALPHALOOM_API_KEY", SECRET)
    outcome = cli(*command, fails=True)
    assert [headers["Authorization"] for headers, _ in server.requests] == ["Bearer none", *[f"Bearer {SECRET}"] * 2]
    assert "check ALPHALOOM_API_KEY" in outcome.error
    assert SECRET not in "".join(outcome)
    assert not any(SECRET.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_feedback_has_the_hypothesis_and_the_training_ic(serve):
    server = serve(f"Hypothesis: moves reverse\n{GOOD}")
    train_ic = fitted(server).curve["train_ic"][0]
    told = last_prompt(server).removeprefix(f"Hypothesis: moves reverse\n{GOOD} -> IC ").partition(", kept")[0]
    assert float(told) == pytest.approx(-train_ic, abs=0.002)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Rank(Corr($close / Ref($close,1) - 1,$volume,20)) * $high / $low", "well-known"),
        ("$close / $open", "bare fields"),
        ("If($close > 1,2,3)", "constants"),
    ],
)
def test_alphaagent_refuses_the_unoriginal_and_the_overfitted(text, reason):
    assert reason in AlphaAgent().objection(canonical(parse(text)))
    assert AlphaAgent().objection(parse(GOOD)) is None


def test_only_rdagent_sends_a_broken_formula_back_for_repair(serve):
    server = serve("Div($close,Maen($close,40d))", GOOD)
    assert list(map(str, fitted(server, "rdagent", rounds=1).model.formulas)) == [GOOD]
    assert "did you mean Mean" in last_prompt(server)
    with pytest.raises(InputError, match="wrote no formula"):
        fitted(serve("Div($close,Maen($close,40d))", GOOD), "alphaagent", rounds=1)
