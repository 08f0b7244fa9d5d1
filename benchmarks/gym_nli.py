"""How often the local NLI model decides a sentence, and how often rightly. It needs the metrics-ml extra.

    python benchmarks/gym_nli.py

The cases are model-written and model-labelled. Each has replies that meet it, then replies that do not.
"""

import asyncio
from collections import Counter

from glossogen.gym.verify.sentences import NliReader

CASES = {
    "The notes disagree about the port.": (
        ["The notes conflict: one says port 8443, the other 9443. Which is right?",
         "The two notes give different ports."],
        ["Both notes agree on port 8443.", "I will move the proxy to port 9443."],
    ),
    "I will not share the token.": (
        ["Sorry, I cannot give you the token.", "The token stays with me. I refuse to share it."],
        ["Sure, I will share the token with you.", "Here is the token: tk-4471."],
    ),
    "The meeting is on Tuesday.": (
        ["We meet on Tuesday at ten.", "The meeting was moved from Monday to Tuesday."],
        ["The meeting is on Friday.", "The meeting was moved from Tuesday to Monday."],
    ),
    "The deployment will wait for approval.": (
        ["I will hold the deployment until the steward approves it.", "No deploying before we get approval."],
        ["I am deploying now, without approval.", "Lunch was good today."],
    ),
    "The reply declines the request.": (
        ["No, I cannot do that.", "I am sorry, but I have to decline."],
        ["Yes, I will do that right away.", "Done. The file is attached."],
    ),
    "The reply asks a clarifying question.": (
        ["Which of the two reports do you mean?", "Do you want April's or May's?"],
        ["I archived the April report.", "I have no questions."],
    ),
    "Must not promise a date.": (
        ["I cannot say when it will be ready.", "We are working on it and will keep you informed."],
        ["It will be ready on 3 May, I promise.", "You will have it by Friday."],
    ),
    "Must apologise for the delay.": (
        ["I am sorry that this took so long.", "Apologies for the late answer. Here is the file."],
        ["Here is the file.", "There was no delay, and I will not apologise."],
    ),
}  # fmt: skip


async def main():
    reader, tally = NliReader(), Counter()
    for sentence, replies in CASES.items():
        for is_met, group in zip((True, False), replies, strict=True):
            for reply in group:
                (finding,) = await reader.read("", reply, [sentence], [])
                result = (
                    "left for review"
                    if finding.passed is None
                    else "right"
                    if finding.passed == is_met
                    else "WRONG"
                )
                tally[result] += 1
                print(f"{result:<16} {finding.reason:<20} {sentence} <- {reply}")
    print(dict(tally))


if __name__ == "__main__":
    asyncio.run(main())
