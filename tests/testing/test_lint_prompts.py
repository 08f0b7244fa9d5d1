from pathlib import Path

import pytest

import glossogen

BRIEFING = "prompts/briefing.jinja"

MISTAKES = {
    "unclosed tag": ({BRIEFING: "x\n{% if a %}"}, "briefing.jinja:2: it does not parse"),
    "unknown filter": ({BRIEFING: "{{ a | shout }}"}, "No filter named 'shout'"),
    "include from above": (
        {BRIEFING: '{% include "../x.jinja" %}', "x.jinja": ""},
        "'../x.jinja' is outside the search folder",
    ),
    "include from beside the including file": (
        {
            BRIEFING: '{% include "parts/a.jinja" %}{% include "parts/b.jinja" %}',
            "prompts/parts/a.jinja": '{% include "b.jinja" %}',
            "prompts/parts/b.jinja": "",
        },
        "Write 'parts/b.jinja'",
    ),
    "unused": ({"prompts/old.jinja": ""}, "old.jinja: nothing renders or includes"),
    "used only by itself": ({"prompts/old.jinja": '{% include "old.jinja" %}'}, "old.jinja: nothing renders"),
    "misspelt role": ({"prompts/analist_briefing.jinja": ""}, "names no role 'analist'"),
    "unknown name": ({"more.py": 'render("sytem.jinja")'}, "more.py:1: unknown template 'sytem.jinja'"),
    "unknown pattern": ({"more.py": 'render(f"{role}_papers.jinja")'}, "unknown template '*_papers.jinja'"),
}

SOUND = {
    "undeclared variable": {BRIEFING: "{{ anything }}"},
    "role's own template": {"prompts/analyst_briefing.jinja": ""},
    "computed name": {"more.py": 'render(f"{role}_papers.jinja")', "prompts/analyst_papers.jinja": ""},
    "computed include": {
        BRIEFING: '{% include seat.role ~ "_part.jinja" %}',
        "prompts/analyst_part.jinja": "",
    },
    "macro": {BRIEFING: '{% from "macros.jinja" import row %}', "prompts/macros.jinja": ""},
    "optional include": {BRIEFING: '{% include "extra.jinja" ignore missing %}'},
    "code that must not run": {"more.py": "raise SystemExit(7)"},
    "someone else's files": {".venv/lib/prompts/old.jinja": "{%"},
}


def lint(cli, package, files):
    for name, text in files.items():
        package.write(name, text)
    return cli("lint-prompts")


@pytest.mark.parametrize(("files", "expected"), MISTAKES.values(), ids=MISTAKES)
def test_a_planted_mistake_fails(cli, package, files, expected):
    outcome = lint(cli, package, files)
    assert outcome.code == 1
    assert expected in outcome.out
    assert outcome.out.endswith("failed, 1 error.\n")


@pytest.mark.parametrize("files", SOUND.values(), ids=SOUND)
def test_sound_templates_pass(cli, package, files):
    assert lint(cli, package, files).out.endswith("templates: passed.\n")


def test_a_prompt_in_code_is_only_advice_and_a_docstring_not_even_that(cli, package):
    outcome = lint(cli, package, {"more.py": f'"""{"word " * 80}"""\nRULES = "{"word " * 80}"'})
    assert outcome.code == 0
    assert outcome.out.count("advice: ") == 1
    assert "more.py:2: a string of 400 characters" in outcome.out


def test_a_folder_with_nothing_to_check_is_bad_input(cli):
    assert cli("lint-prompts").code == cli("lint-prompts", "nowhere").code == 2


def test_our_own_prompts_pass(cli):
    outcome = cli("lint-prompts", Path(glossogen.__file__).parent)
    assert outcome.code == 0, outcome.out
