import json
from html.parser import HTMLParser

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
