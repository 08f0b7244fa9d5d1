import json
from html.parser import HTMLParser
from pathlib import Path

API = "/api/g/local"
MARKUP = """<img src=x onerror="console.error('ran')"></pre><script>console.error('ran')</script>"""


def stream_of(web, run_id, **options):
    """Each server-sent event of a run, as it comes. The last is its status."""
    with web.stream("GET", f"{API}/runs/{run_id}/events", **options) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        for line in response.iter_lines():
            if line.startswith("data: "):
                yield json.loads(line[6:])


def final_status(web, run_id):
    return list(stream_of(web, run_id))[-1]["status"]


def tags_in(html):
    """Each start tag's name and attributes."""
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: found.append((name, dict(attributes)))
    parser.feed(html)
    return found


def damage(run_id, event_type, field, *, round_number):
    """Take a field from the first such event of a run of veyru. Returns the number of its line."""
    log = Path("runs", run_id, "veyru.jsonl")
    lines = log.read_bytes().splitlines(keepends=True)
    kinds = [(event["event_type"], event["round_number"]) for event in map(json.loads, lines)]
    place = kinds.index((event_type, round_number))
    lines[place] = lines[place].replace(f'"{field}"'.encode(), b'"lost"')
    log.write_bytes(b"".join(lines))
    return place + 1
