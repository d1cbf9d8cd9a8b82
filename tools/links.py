"""Check a built site: every link, anchor and image resolves, and nothing loads from the network."""

import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

LOCAL_PATH = re.compile(r"(?<![\w.~])/(tmp|home|root|work|Users)/\w[\w/.-]*")
PROGRESS = re.compile(r"\d%\|.*\| \d+/\d+ \[")


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str] = set()
        self.links: list[tuple[str, str]] = []
        self.text: list[str] = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name == "id":
                self.anchors.add(value)
            elif value and name in ("href", "src"):
                self.links.append((tag, value))

    def handle_data(self, data: str) -> None:
        self.text.append(data)


def broken(site: Path) -> list[str]:
    site = site.resolve()
    pages = {path: Page(path) for path in sorted(site.rglob("*.html"))}
    faults = []
    for path, page in pages.items():
        name = path.relative_to(site)
        if shown := LOCAL_PATH.search("".join(page.text)):
            faults.append(f"{name} shows the local path {shown[0]}")
        if PROGRESS.search("".join(page.text)):
            faults.append(f"{name} shows a progress bar")
        for tag, link in page.links:
            url = urlsplit(link)
            if url.scheme or url.netloc:
                if tag != "a" and url.scheme != "data":
                    faults.append(f"{name} loads {link} from the network")
                continue
            base = site if url.path.startswith("/") else path.parent
            target = (base / unquote(url.path).lstrip("/")).resolve() if url.path else path
            if not target.exists():
                faults.append(f"{name} refers to {link}, which is missing")
            elif (
                url.fragment
                and target in pages
                and unquote(url.fragment) not in pages[target].anchors
            ):
                faults.append(f"{name} refers to {link}, which has no such anchor")
    return faults
