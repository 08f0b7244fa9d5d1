""" "Seen by" is held against the requests that a model on the wire really received."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pytest

from glossogen.journal.reader import read_run
from glossogen.models.event import MessageSent
from tests.support.brains import COOPERATE, WAIT, say, this_round
from tests.support.wire import Reply

LOCAL = "--provider", "self-hosted", "--model", "local-model"


class _Steps(HTMLParser):
    """Each step of a view: its kind, whether it was answered, its words, and its exact texts."""

    def __init__(self, page):
        super().__init__()
        self.steps, self._tag = [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if "data-step" in attributes:
            self.steps.append([attributes["data-step"], "unanswered" not in attributes["class"], "", []])
        if "data-exact" in attributes:
            self._tag = tag
            self.steps[-1][3].append([attributes["data-exact"], ""])

    def handle_endtag(self, tag):
        if tag == self._tag:
            self._tag = None

    def handle_data(self, text):
        if self._tag:
            self.steps[-1][3][-1][1] += text
        elif self.steps:
            self.steps[-1][2] += text


def prompts_on_the_page(web, run_id, key):
    """The prompt that the page shows before each reply, put together as a reader would."""
    prompts, system, turns = [], None, []
    for kind, is_answered, words, texts in _Steps(
        web.get(f"/runs/{run_id}", params={"seat": key}).text
    ).steps:
        shown = [(role, text.removeprefix("\n")) for role, text in texts]
        if not is_answered:
            continue
        if kind == "system":
            system = shown[0][1]
        elif kind == "cut" and "A summary takes the place" in words:
            replaced = int(words.split("its first ")[1].split()[0])
            turns[:replaced] = [shown]
        elif kind == "cut":
            turns = [[each] for each in shown]
        else:
            if shown[0][0] in ("call", "text"):
                prompts.append((system, [each for turn in turns for each in turn]))
            turns.append(shown)
    return prompts


def prompts_on_the_wire(server, model, seat):
    def shown(entry):
        if entry.kind == "call":
            return "call", f"{entry.name} {json.dumps(entry.arguments, ensure_ascii=False)}"
        return entry.kind, entry.text

    return [
        (request.system, list(map(shown, request.entries)))
        for request in server.requests
        if request.model == model and seat in request.system and not request.forbids_calls
    ]


def talker(request):
    if request.forbids_calls:
        return Reply(text="So far we have cooperated.")
    if len(this_round(request)) > 1:
        return Reply([WAIT])
    return Reply([say(f"word {len(request.entries)} " * 8, force=True), COOPERATE, WAIT], text="Aside.")


@pytest.fixture
def play(server, cli):
    server.brain = talker

    def play(*knobs):
        played = cli(
            "run", "prisoners_dilemma", "--config", "knobs_default", *LOCAL, "virtual_clock=true", *knobs
        )
        assert played.code == 0, played.err
        return played

    return play


def id_of(played):
    return f"prisoners_dilemma/{played.folder.name}"


def test_each_occupant_is_shown_what_it_was_sent_across_a_swap(play, server, web):
    swap = {
        "type": "swap_agent",
        "at_round": 3,
        "agent_id": "player_a",
        "provider": "self-hosted",
        "model": "other-model",
        "system_prompt": "You are Player A, and new here.",
        "channel_visibility": {"link": {"kind": "none"}},
    }
    run_id = id_of(play("round_count=4", "channel_noise_level=0.3", f"scheduled_events={json.dumps([swap])}"))
    for key, model, seat in (
        ("player_a", "local-model", "You are Player A"),
        ("player_a.2", "other-model", "You are Player A"),
        ("player_b", "local-model", "You are Player B"),
    ):
        assert prompts_on_the_page(web, run_id, key) == prompts_on_the_wire(server, model, seat) != []


def test_a_fork_shows_its_changed_prompt_and_the_memories_that_it_imports(play, server, web, cli):
    source, donor = play("round_count=3"), play("round_count=3", "seed=7")
    server.requests.clear()
    sources = "--source-a-run-dir", source.folder, "--source-b-run-dir", donor.folder
    newcomer = "--replaced-agent-id", "player_a", "--provider", "self-hosted", "--model", "other-model"
    fork = cli("cross-run-replace-agent", *sources, "--round-start", 3, *newcomer, "channel_noise_level=0.5")
    assert fork.code == 0, fork.err
    assert prompts_on_the_page(web, id_of(fork), "player_a.2") == prompts_on_the_wire(
        server, "other-model", "You are Player A"
    )
    sent = prompts_on_the_wire(server, "local-model", "You are Player B")
    shown = prompts_on_the_page(web, id_of(fork), "player_b")
    assert shown[-len(sent) :] == sent
    assert ["noisy" in system for system, _ in (shown[0], shown[-1])] == [False, True]
    assert f'href="/runs/{id_of(donor)}"' in web.get(f"/runs/{id_of(fork)}").text


@pytest.mark.parametrize(
    ("knobs", "cut"),
    [
        (["compaction.enabled=true", "compaction.token_threshold=900"], "context_compacted"),
        (["memory_rounds=1"], "memory_trimmed"),
    ],
)
def test_a_cut_conversation_is_shown_as_it_was_sent(play, server, web, knobs, cut):
    played = play("round_count=6", *knobs)
    assert played.events(cut)
    shown = prompts_on_the_page(web, id_of(played), "player_a")
    assert shown == prompts_on_the_wire(server, "local-model", "You are Player A")


def test_a_noisy_message_is_shown_to_each_end_only_as_it_knew_it(runs, web):
    run = read_run(Path("runs", runs.noisy))
    texts = {
        seat: "".join(
            text
            for step in _Steps(web.get(f"/runs/{runs.noisy}?seat={seat}").text).steps
            for _, text in step[3]
        )
        for seat in run.seats
    }
    garbled = [sent for sent in run.of_type(MessageSent) if sent.message.text != sent.pristine_text]
    assert garbled
    for sent in garbled:
        sender = sent.message.sender_agent_id
        assert f'"{sent.pristine_text}"' in texts[sender]
        assert [seat for seat in texts if f'"{sent.message.text}"' in texts[seat]] == [
            *texts.keys() - {sender}
        ]
