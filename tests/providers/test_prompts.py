from hypothesis import given
from hypothesis import strategies as st

from glossogen.models.conversation import ChatTurn, Prompt


@given(st.lists(st.lists(st.sampled_from("ab"), max_size=4), max_size=8))
def test_a_shared_memo_gives_each_prompt_its_own_total_and_adds_only_what_is_new(histories):
    memo, before, added = {}, [], []

    def add(total, turns):
        added[:] = [turn.text for turn in turns]
        return total + "".join(added)

    for texts in histories:
        prompt = Prompt("", [ChatTurn("user", text) for text in texts], 1, memo=memo)
        assert prompt.fold("text", "", add) == "".join(texts)
        assert added == (texts[len(before) :] if texts[: len(before)] == before else texts)
        before = texts
