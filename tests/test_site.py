"""The built site in a real browser, and the checks that guard its build."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from tools.links import broken
from tools.pages import make_page
from tools.transcript import Terminal

SITE = Path(__file__).parent.parent / "_docs"


@pytest.fixture
def page():
    """A browser tab on the site, which can reach nothing else."""
    chromium = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if chromium is None or not (SITE / "index.html").exists():
        pytest.skip("needs Chromium on PATH, and the site: run `make site`")
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    with server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        tab = browser.new_page(base_url=address)
        tab.route(lambda url: not url.startswith(address), lambda route: route.abort())
        yield tab
        browser.close()
        server.shutdown()


def test_equations_are_typeset_and_search_finds_a_page(page):
    page.goto("/measures/information/order_two.html")
    expect(page.locator(".math.display .katex").first).to_be_visible()
    assert page.locator(".math .katex").count() == page.locator(".math").count() > 5
    assert page.locator(".katex-error").count() == 0

    page.locator("#quarto-search button").first.click()
    page.locator(".aa-Input").fill("focal distance")
    expect(page.locator(".aa-Item a[href*='focal.html']").first).to_be_visible()


def test_pages_fit_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    for name in [
        "index",
        "scorecard",
        "results/ciciomt",
        "results/dsa",
        "measures/information/order_two",
    ]:
        page.goto(f"/{name}.html")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, name


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<a href="gone.html">', "missing"),
        ('<img src="gone.png">', "missing"),
        ('<a href="a.html#gone">', "no such anchor"),
        ('<script src="https://example.org/a.js"></script>', "from the network"),
        ("<p>Saved in /home/me/results</p>", "local path"),
        ("<pre>Study:  50%|#####     | 1/2 [00:05&lt;00:05]</pre>", "progress bar"),
    ],
)
def test_the_link_check_finds_faults(tmp_path, html, fault):
    (tmp_path / "a.html").write_text('<h1 id="top"></h1><a href="#top"></a><a href="b.html"></a>')
    (tmp_path / "b.html").write_text(html)
    (found,) = broken(tmp_path)
    assert found.startswith("b.html") and fault in found


def test_an_error_in_an_output_stops_a_page(tmp_path):
    error = nbformat.v4.new_output("error", ename="KeyError", evalue="x", traceback=[])
    cells = [
        nbformat.v4.new_markdown_cell("# Title"),
        nbformat.v4.new_code_cell("x", outputs=[error]),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "a.ipynb")
    assert make_page(tmp_path / "a.ipynb", tmp_path / "page.ipynb", run=False) == ["KeyError: x"]
    assert not (tmp_path / "page.ipynb").exists()


def test_a_guide_shows_a_commands_output_and_stops_at_an_unexpected_status():
    terminal = Terminal()
    assert terminal("domgen --version").printed.startswith("domgen ")
    assert "'predict'" in terminal("domgen predcit", fails=True).printed
    with pytest.raises(RuntimeError, match="ended with status 2"):
        terminal("domgen predcit")
