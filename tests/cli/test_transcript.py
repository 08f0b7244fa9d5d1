"""The lines of a transcript."""

from glossogen.cli.shared.transcript import Transcript
from glossogen.models.event import WorldEventDelivered


def test_a_notice_is_shown_once_for_all_members_and_again_if_it_is_sent_again():
    transcript = Transcript(full=False, clip=False)
    notices = [
        WorldEventDelivered(seq=seq, agent_id=seat, channel_id="link", text="Missed.")
        for seq, seat in [(5, "a"), (6, "b"), (7, "c"), (9, "a"), (10, "b")]
    ]
    assert [len(transcript.lines(notice)) for notice in notices] == [1, 0, 0, 1, 0]
