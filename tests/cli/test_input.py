"""Knob files as people save them, and mistakes that must start nothing."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossogen.catalog.config import load_config
from glossogen.catalog.scenarios import load_scenario
from glossogen.gym.library import SHIPPED, read_scenario
from glossogen.support.documents import parse_json_value

CHANGES = {
    "extends": "knobs_default",
    "round_count": 2,
    "channel_noise_level": 0.1,
    "compaction": {"enabled": True},
}
CLEAN = json.dumps(CHANGES, indent=2)
YAML = (
    "# mine\nextends: knobs_default\nround_count: 2\nchannel_noise_level: 1e-1\ncompaction:\n  enabled: yes\n"
)
TOML = 'extends = "knobs_default"\nround_count = 2\nchannel_noise_level = 0.1\n[compaction]\nenabled = true\n'
SAVED = {
    "bom.json": CLEAN.encode("utf-8-sig"),
    "crlf.json": CLEAN.replace("\n", "\r\n").encode(),
    "utf16.json": CLEAN.encode("utf-16"),
    "utf16be.json": CLEAN.encode("utf-16-be"),
    "latin.json": f"// caf\xe9\n{CLEAN}".encode("cp1252"),
    "comments.json": CLEAN.replace("2,", '2, // "two", {\n /* a\n b */').encode(),
    "trailing.json": CLEAN.replace("true", "true,").replace("}\n}", "},\n}").encode(),
    "pasted.JSON": CLEAN.replace("  ", "\xa0 ").replace("true", "True").encode(),
    "fenced.json": f"```json\n{CLEAN}\n```\n".encode(),
    "pasted.yaml": YAML.replace(": ", ":\xa0").replace("  ", "\xa0\xa0").encode(),
    "pasted.toml": TOML.replace(" ", "\xa0").encode(),
    "knobs.yaml": YAML.encode(),
    "windows.yml": YAML.replace("\n", "\r\n").encode("utf-16"),
    "knobs.toml": TOML.encode("utf-8-sig"),
    "json.txt": CLEAN.encode(),
    "yaml": YAML.encode(),
    "toml.cfg": TOML.encode(),
}


@pytest.fixture
def knobs_of(cli):
    def resolve(*arguments):
        dry = cli("run", *arguments, "--dry-run", "--json")
        assert dry.code == 0, dry.err
        return dry.json["knobs"]

    return resolve


@pytest.fixture
def refusal(cli):
    def refuse(*arguments):
        refused = cli("run", *arguments)
        assert (refused.code, refused.out, Path("runs").exists()) == (2, "", False), refused.err
        return refused.err

    return refuse


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name, knobs_of):
    Path(name).write_bytes(SAVED[name])
    overrides = "round_count=2", "channel_noise_level=0.1", "compaction.enabled=true"
    assert knobs_of("veyru", "--config", name) == knobs_of("veyru", "--config", "knobs_default", *overrides)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=10,
    )
)
def test_plain_json_is_read_as_json(value):
    assert parse_json_value("value", json.dumps(value, indent=1, ensure_ascii=False)) == value


def test_overrides_stand_anywhere_and_mean_what_they_say(knobs_of):
    knobs = knobs_of(
        "two_teams=True",
        "veyru",
        "announce_swap=no",
        "--config",
        "knobs_two_team_swap",
        "channel_noise_level=1e-1",
        "swap_round=None",
    )
    assert [knobs[name] for name in ("two_teams", "announce_swap", "channel_noise_level", "swap_round")] == [
        True,
        False,
        0.1,
        None,
    ]


def test_extends_follows_files_beside_the_one_that_names_them(refusal):
    Path("study").mkdir()
    Path("study/base.yaml").write_text(YAML)
    Path("study/mine.json").write_text('{"extends": "base.yaml", "compaction": {"token_threshold": 9}}')
    assert load_config(load_scenario("veyru"), "study/mine.json").values["compaction"] == {
        "enabled": "yes",
        "token_threshold": 9,
    }
    Path("study/base.yaml").write_text("extends: mine.json")
    assert "base.yaml:1: extends 'mine.json', which leads back here" in refusal(
        "veyru", "--config", "study/mine.json"
    )


def test_every_mistake_is_reported_at_once_with_its_line(refusal):
    lines = '"extends": "knobs_default"', '"sead": 1', '"round_count": 0', '"seed": 1', '"seed": 2'
    Path("bad.json").write_text("{\n" + ",\n".join([*lines, '"channel_noise_level": NaN']) + "}")
    mistakes = (
        "agents.observer.model=x",
        "postmortem_duration_seconds=0,1",
        "compaction.enable=1",
        "--max-cost",
        "-1",
    )
    said = refusal("veyru", "--config", "bad.json", *mistakes, "--provider", "openai", "--model", "x")
    for words in (
        "bad.json:3: unknown knob 'sead'. Did you mean 'seed'?",
        "bad.json:4: round_count is 0",
        "bad.json:6: duplicate key 'seed'; it is also on line 5",
        "bad.json:7: channel_noise_level is nan",
        "unknown seat 'observer'. Did you mean",
        "postmortem_duration_seconds is '0,1': write a number without a comma",
        "Did you mean 'enabled'?",
        "--max-cost is -1",
        "OPENAI_API_KEY",
    ):
        assert words in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("veyro --config knobs_default", "Did you mean 'veyru'?"),
        ("zzz --config knobs_default", "Choose from: container_yard_stacking"),
        ("--config knobs_default", "name a scenario"),
        ("veyru", "knobs_intern"),
        ("veyru --config knobs_defualt", "Did you mean 'knobs_default'?"),
        ("veyru --config gone.json", "no such file"),
        ("veyru --config .", "cannot be read"),
        ("veyru --config knobs_default round_count=true", "expected a number"),
        ("veyru --config knobs_default round_count=2 round_count=3", "duplicate key"),
        ("veyru --config knobs_default round_count 2", "expected knob=value"),
        ("veyru --config knobs_default easy_round_numbers=1,2", "[1, 2]"),
        ("veyru --config knobs_default swap_round=3", "swap_round needs two_teams"),
        ("veyru --config knobs_default announce_swap=true", "announce_swap needs a swap_round"),
        ("veyru --config knobs_default --model x", "needs --provider"),
        ("veyru --config knobs_default --provider antropic --model x", "Did you mean 'anthropic'?"),
        ("veyru --config knobs_default --provider builtin --model best", "unknown built-in team"),
        ("veyru --config knobs_default --provider ollama --model x", "the judge: claude-haiku"),
        ("veyru --config knobs_default --provider self-hosted --model x", "SELF_HOSTED_BASE_URLS"),
        ("veyru --config knobs_default --price 1", "--price"),
        ("veyru --config knobs_default --price 0,5", "--price"),
        ("veyru --config ~nobody-at-all/knobs.json", "no such file"),
        ("veyru --config knobs_default compaction=true", "Set compaction.enabled or"),
        ("veyru --config knobs_default agents.intern.model=a model_overrides.intern.model=b", "duplicate"),
        ("veyru --config knobs_default judge_provider=openai", "set judge_model too"),
        ("veyru --config knobs_default judge_provider=anthropic judge_model=", "set judge_model too"),
        ("veyru --config knobs_default replace_agent_default_channel_visibility.lnk=no", "mean 'link'"),
        (
            'signal_game --config knobs_default scheduled_events=[{"type":"set_postmortem","at_round":2,'
            '"enabled":false}]',
            "set_postmortem to close",
        ),
        ("veyru --config knobs_default --group-slug other", "only group"),
        ("signal_game --config knobs_default channel_noise_level=0.1", "would do nothing"),
        ("prisoners_dilemma --config knobs_default postmortem_enabled=true", "no postmortem channel"),
    ],
)
def test_a_mistake_starts_nothing(arguments, words, refusal):
    assert words in refusal(*arguments.split())


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", '{\n"channel_noise_level": 0,1\n}', "a.json:2: write decimals with a point"),
        ("a.json", "{\n\u201cseed\u201d: 1}", "a.json:2: JSON needs straight double quotes"),
        ("a.json", "", "is empty"),
        ("a.json", "[1]", "expected knob names"),
        ("a.json", "[" * 100_000, "nested more than 32"),
        ("a.json", " " * 5_000_000, "larger than the limit"),
        ("a.json", '{"seed": ' + "1" * 5000 + "}", "a.json"),
        ("a.yaml", "extends: knobs_default\nseed: 1\nseed: 2", "a.yaml:3: duplicate key 'seed'"),
        ("a.yaml", "seed: [1\nx: 2", "a.yaml:2: not valid YAML"),
        ("a.yaml", "seed: !!python/object:os.system x", "not valid YAML"),
        ("a.yaml", "seed: " + "[" * 5000, "a.yaml"),
        (
            "a.yaml",
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "expands to",
        ),
        ("a.toml", "seed = 1\nseed = 2\n", "a.toml:2: not valid TOML: duplicate key"),
        ("a.toml", "seed = 1\nseed = 2", "a.toml:2: not valid TOML: duplicate key"),
        ("a.toml", 'extends = "knobs_default"\n\nround_count = 0', "a.toml:3: round_count is 0"),
        ("a.toml", "seed = " + "[" * 5000, "nested more than 32"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_named_with_its_cause(name, text, words, refusal):
    Path(name).write_text(text, encoding="utf-8")
    assert words in refusal("veyru", "--config", name)


def test_keys_come_from_a_dotenv_file_above_unless_they_are_set(cli, monkeypatch):
    Path(".env").write_text("# keys\r\nexport OPENAI_API_KEY='sk-1 '\r\n", encoding="utf-16")
    Path("deeper").mkdir()
    monkeypatch.chdir("deeper")
    dry_run = [
        "run",
        "prisoners_dilemma",
        "--config",
        "knobs_default",
        "--provider",
        "openai",
        "--model",
        "x",
        "--dry-run",
    ]
    assert cli(*dry_run).code == 0
    monkeypatch.setenv("OPENAI_API_KEY", "sk-\u2026")
    assert "OPENAI_API_KEY holds a character" in cli(*dry_run).err


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
@pytest.mark.parametrize(
    ("text", "encoding"), [("Ответьте да", "cp1251"), ("Größe", "cp1252"), ("倉庫", "shift_jis")]
)
def test_text_in_a_code_page_is_refused_by_name(text, encoding, suffix, cli):
    scenario = json.loads(SHIPPED["status-report"].read_bytes()) | {"goal": text}
    written = json.dumps(scenario, ensure_ascii=False, indent=1)
    path = Path(f"mine{suffix}")
    path.write_bytes(written.encode(encoding))
    line = written[: written.index(text)].count("\n") + 1
    assert f"{path}:{line}: this line is not UTF-8" in cli("gym", "validate", path).out
    path.write_bytes(written.encode("utf-16"))
    assert read_scenario(path).goal == text
