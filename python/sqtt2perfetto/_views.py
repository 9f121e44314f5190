"""What a report and a diff have in common: their forms."""

import html
import json
from typing import Any


class Views:
    """One result as JSON, text, Markdown and HTML. `print` gives the text, and a notebook shows the page."""

    def __init__(self, as_json: str, as_text: str, as_markdown: str, as_html: str) -> None:
        self._json = as_json
        self._text = as_text
        self._markdown = as_markdown
        self._html = as_html

    def to_json(self) -> str:
        """What `--json` prints."""
        return self._json

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, parsed."""
        parsed: dict[str, Any] = json.loads(self._json)
        return parsed

    def to_markdown(self) -> str:
        """What `--markdown` prints, for a pull request."""
        return self._markdown

    def to_html(self) -> str:
        """A web page that needs no other file."""
        return self._html

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and script apart from the notebook's.
        return (
            f'<iframe title="sqtt2perfetto" sandbox="allow-scripts" srcdoc="{html.escape(self._html)}"'
            ' style="width: 100%; height: 800px; border: 0"></iframe>'
        )
