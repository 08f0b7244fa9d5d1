"""A scenario's own Markdown as HTML. It brings no markup and no image, and no link that leads nowhere."""

import re

from markdown_it import MarkdownIt
from markupsafe import Markup

_WEB_ADDRESS = re.compile(r"https?://")
_ANOTHER_README = re.compile(r"\.\./(\w+)/README\.md")


def markdown_as_html(text: str, *, inline: bool = False) -> Markup:
    markdown = MarkdownIt("js-default").disable("image")
    blocks = markdown.parseInline(text) if inline else markdown.parse(text)
    for link in (token for block in blocks for token in block.children or () if token.type == "link_open"):
        target = str(link.attrs.pop("href"))
        if other := _ANOTHER_README.match(target):
            link.attrs["href"] = f"/scenarios/{other[1]}"
        elif _WEB_ADDRESS.match(target):
            link.attrs["href"] = target
    return Markup(markdown.renderer.render(blocks, markdown.options, {}))
