from hypothesis import given
from hypothesis import strategies as st

from glossogen.journal.conversation import Conversation
from glossogen.models.conversation import ChatTurn, Memo, Prompt
from glossogen.models.event import AgentRegistered


@given(st.lists(st.lists(st.sampled_from("ab"), max_size=4), max_size=8))
def test_a_shared_memo_gives_each_prompt_its_own_total_and_adds_only_what_is_new(histories):
    memo, before, added = Memo(), [], []

    def add(total, turns):
        added[:] = [turn.text for turn in turns]
        return total + "".join(added)

    for texts in histories:
        prompt = Prompt("", [ChatTurn("user", text) for text in texts], 1, memo=memo)
        assert prompt.fold("text", "", add) == "".join(texts)
        assert added == (texts[len(before) :] if texts[: len(before)] == before else texts)
        before = texts


def seat_with(system_prompt):
    names = dict.fromkeys(["agent_id", "role_name", "model", "provider"], "a")
    return AgentRegistered(**names, system_prompt=system_prompt, channel_ids=[], tool_names=[], max_tokens=1)


def test_a_conversations_token_count_follows_a_new_system_prompt():
    conversation = Conversation(seat_with("Be brief"), [ChatTurn("user", "Hello")])
    assert conversation.tokens == conversation.prompt(1).tokens == 3
    conversation.observe(seat_with("Be very very brief"))
    assert conversation.tokens == conversation.prompt(1).tokens == 5
