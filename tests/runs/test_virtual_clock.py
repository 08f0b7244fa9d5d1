import shutil
import threading

from glossogen.models.event import Input, Note
from tests.support.wire import Reply

SEATS = ("crafter_1", "crafter_2", "crafter_3")


def test_the_order_in_which_a_server_answers_changes_no_event_and_no_makespan(run_with_model, cli):
    def play(slowest):
        # One seat gets its first answer only once the other two have had theirs.
        others_answered = threading.Semaphore(0)

        def crafter(request):
            recipes = [line.strip("- ") for line in request.entries[0].text.splitlines() if " using " in line]
            seat = next(each for each in SEATS if f"You are {each}" in request.system)
            turn = len(request.calls)
            if turn == 0 and seat == slowest:
                assert all(others_answered.acquire(timeout=60) for _ in range(2))
            elif turn == 0:
                others_answered.release()
            call = "act", {"command": recipes[turn % len(recipes)]}
            return Reply([(*call, f"c{turn}")], usage=(1000 + 400 * turn, 10 * int(seat[-1]) * (turn % 3)))

        run = run_with_model(crafter, "recipe_holders=1", scenario="textcraft_shared_workspace")
        assert run.code == 0, run.err
        assert not any("Too late" in each.result for each in run.events("tool_result_received"))
        assert cli("run", "--resume", shutil.copytree(run.folder, slowest), "round_count=2").code == 0
        assert cli("replay", slowest).code == 0
        outputs = [event for event in run.recording.events if not isinstance(event, Input | Note)]
        return [event.model_dump(exclude={"seq", "event_id", "timestamp"}) for event in outputs]

    first, *others = map(play, SEATS)
    assert all(other == first for other in others)
    assert next(each for each in first if "virtual_elapsed_seconds" in each)["virtual_elapsed_seconds"] > 3
