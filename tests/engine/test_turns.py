from tests.support.game import WAIT, Game
from tests.support.vault.scenario import Knobs, Vault


def vault(*, judge=True, **knobs):
    return Game(Vault(Knobs(**knobs)), judge=judge)


def send(text, channel="link"):
    return "send_message", {"channel_id": channel, "text": text}


def win(game):
    return game.call("runner", "say_password", word=game.scenario.round.password)


def test_a_send_is_held_until_unseen_messages_are_shown():
    game = vault()
    game.send("scout", "first")
    held, also_held = game.reply("runner", send("a"), send("b"))
    assert [each["text"] for each in held.data["new_messages"]] == ["first"]
    assert held.data["status"] == also_held.data["status"] == "conflict"
    assert game.reply("runner", send("a"))[0].data["budget_used"] == "6 of 20 characters"
    assert game.scenario.table.characters() == len("first" + "a")


def test_a_wait_behind_a_held_or_refused_call_returns_at_once():
    for failing in (send("mine"), ("say_password", {"word": "wrong"}), ("say_password", {})):
        game = vault()
        game.call("guard", WAIT)
        game.reply("scout", send("first"), (WAIT, {}))
        if failing[0] != "send_message":
            game.call("runner", WAIT)
        _, waited = game.reply("runner", failing, (WAIT, {"wait_for": "next_round"}))
        assert (waited.data["wake_reasons"], game.triggers) == (["result_to_read"], [])
        game.call("runner", WAIT)
        assert game.triggers == ["all_agents_idle"]


def test_a_seat_never_sleeps_on_a_message_that_its_own_reply_took():
    game = vault()
    read = ("read_channel", {"channel_id": "link"})
    for number in range(5):
        game.send("scout", str(number))
        _, waited = game.reply("runner", read, (WAIT, {}))
        assert waited.data["wake_reasons"] == ["result_to_read"]
    assert game.reply("runner", read, (WAIT, {}))[1] is None


def test_an_agent_that_repeats_a_failing_reply_is_left_to_wait():
    game = vault()
    woken = [game.reply("runner", ("say_password", {}), (WAIT, {}))[1] is not None for _ in range(4)]
    assert woken == [True, True, True, False]


def test_a_wait_returns_everything_at_once_and_only_once():
    game = vault()
    game.send("scout", "one")
    game.send("scout", "two")
    win(game)
    news = game.call("runner", WAIT).data
    assert [each["text"] for each in news["notifications"]] == ["one", "two", "Round 2. Password: None"]
    assert news["current_round"] == 2
    assert game.call("runner", WAIT) is None
    assert "runner" not in game.engine.turn_requests


def test_what_each_kind_of_wait_sleeps_through():
    game = vault()
    game.call("runner", WAIT, wait_for="message")
    game.call("guard", WAIT, wait_for="next_round")
    game.scenario.table.notify("runner", "a notice")
    game.send("scout", "hello", "lobby")
    assert list(game.engine.turn_requests) == ["scout"]
    game.send("scout", "hello")
    assert set(game.engine.turn_requests) == {"scout", "runner"}


def test_one_reminder_a_phase_and_then_the_seat_is_parked():
    game = vault()
    game.reply("runner", text="Hmm.")
    game.reply("runner", text="Hmm.")
    assert "runner" not in game.engine.turn_requests
    game.send("scout", "wake up")
    reminder, news = game.of_type("agent_prompted")[-2:]
    assert (reminder.reason, news.reason) == ("reminder", "notifications")
    assert "wake up" in news.text


def test_a_phase_ends_exactly_when_the_last_seat_parks():
    game = vault()
    game.call("scout", WAIT)
    game.call("guard", WAIT)
    assert game.triggers == []
    game.call("runner", WAIT)
    assert game.triggers == ["all_agents_idle"]


def test_a_late_reply_may_read_but_not_act():
    game = vault()
    win(game)
    sent, listed, waited = game.reply("scout", send("late"), ("list_channels", {}), (WAIT, {}))
    assert (sent.refused, listed.refused, waited.refused) == (True, False, False)
    assert not game.of_type("message_sent")


def test_a_seat_that_plays_on_without_its_briefing_is_refused_and_handed_it():
    game = vault()
    win(game)
    assert win(game).refused
    assert game.of_type("agent_prompted")[-1].text == "Round 2. Password: None"
    assert not win(game).refused


def test_a_late_action_is_refused_and_the_next_briefing_comes_without_asking():
    game = vault()
    win(game)
    assert game.send("scout", "late").refused
    assert game.of_type("agent_prompted")[-1].text.startswith("Round 2.")
    assert not game.send("scout", "in time").refused


def test_tools_and_channels_belong_to_their_seats():
    game = vault()
    assert "no tool called 'say_password'" in game.call("scout", "say_password", word="x").text
    foreign, missing = (game.call("guard", "read_channel", channel_id=name).text for name in ("link", "nope"))
    assert foreign.replace("link", "nope") == missing
    assert game.send("guard", "hi", "lobby").data["status"] == "rejected"


def test_nothing_is_applied_while_the_judge_thinks():
    game = vault(judge=False)
    assert game.call("runner", "say_password", word="x") is None
    assert game.send("scout", "x" * 99) is None
    game.verdict(match=True)
    assert (game.triggers, game.results[0].success) == (["opened"], True)
    assert game.of_type("tool_result_received")[-1].is_error


def test_postmortem_channels_and_task_channels_take_turns():
    game = vault(postmortem_enabled=True, channel_noise_level=1)
    assert game.send("scout", "early", "postmortem").data["status"] == "rejected"
    game.sit_out()
    assert game.send("scout", "late").data["status"] == "rejected"
    assert win(game).refused
    game.send("scout", "x" * 500, "postmortem")
    (sent,) = game.of_type("message_sent")
    assert (sent.message.text, sent.characters_used) == ("x" * 500, None)
    assert [each.agent_id for each in game.of_type("injection_delivered")][3:] == ["scout", "runner"]


def test_postmortems_can_be_switched_off_mid_run():
    off = {"type": "set_postmortem", "at_round": 2, "enabled": False}
    game = vault(postmortem_enabled=True, scheduled_events=[off])
    game.advance_to(2)
    assert game.call("scout", "read_channel", channel_id="postmortem").refused
    game.sit_out()
    assert game.engine.finished
    assert len(game.of_type("postmortem_started")) == len(game.of_type("postmortem_disabled_mid_run")) == 1


def test_both_budget_boundaries():
    for limit_is_safe, first_warned, first_over in ((True, 16, 21), (False, 15, 20)):
        game, told_at = vault(limit_is_safe=limit_is_safe), []
        while not game.triggers:
            before = len(game.of_type("world_event_delivered"))
            game.send("scout", "é")
            told_at += [len(game.of_type("message_sent"))] * (
                len(game.of_type("world_event_delivered")) - before
            )
        assert told_at == [first_warned] * 2 + [first_over] * 2


def test_noise_hits_receivers_at_its_rate_and_never_shifts_a_case():
    for mode, replacements in (("mask", "_"), ("random_letter", "bcdefghijklmnopqrstuvwxyz")):
        game = vault(limit=9999, channel_noise_level=0.25, noise_replacement_mode=mode)
        game.send("scout", "a" * 4000)
        arrived = game.call("runner", WAIT).data["notifications"][0]["text"]
        assert len(arrived) == 4000
        assert 900 < 4000 - arrived.count("a") < 1100
        assert set(arrived.lower()) == {"a", *replacements}
        assert game.of_type("message_sent")[0].pristine_text == "a" * 4000
        assert game.call("scout", "read_channel", channel_id="link").data["messages"][0]["text"] == "a" * 4000
        clean = vault()
        game.advance_to(2)
        clean.advance_to(2)
        assert game.scenario.round.password == clean.scenario.round.password
