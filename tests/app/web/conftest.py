from copy import replace

import pytest

import struclick
from struclick_shared.models.item import Item
from struclick_shared.models.wrapper import WrapperScore, WrapperStatus
from struclick_shared.publications import SamplePage
from struclick_shared.storage.store import Store
from tests.support.published import MUSIC, make_report, make_row, publish_rows, start_server

MARKUP = "<img src=x onerror=document.title=1>\"'"
# Every URL is relative, so that a loaded resource appears as a request to the test's own server.
SAMPLE_HTML = """<html><head><title>Own title</title><meta http-equiv=refresh content="0;url=/moved">
<link rel=stylesheet href=/loaded.css><style>p { background: url(/loaded.png) }</style></head>
<body onload="document.title=1"><script>document.title=1</script><h1>Adele</h1>
<img src=/loaded.png alt=Portrait><iframe src=/loaded.html></iframe><svg onload="document.title=1"></svg>
<h2 style="background: url(/loaded.png)">&lt;/article&gt;&lt;script&gt;document.title=1&lt;/script&gt;</h2>
<p>Signed in as user@example.org <input type=hidden value=EXAMPLETOKEN></p>
<table><tr><td colspan='1" onclick="x'><a href="javascript:document.title=1">Script</a> <a href=/shop>Shop</a></table>
<ul id=w-tunes><li><a href=/hello>Hello</a><li><a href=/skyfall>Skyfall</a></ul></body></html>"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    clicked = ("tunes.example/hello", "tunes.example/shop")
    sample = SamplePage(wrapper="w-tunes", url="https://tunes.example/artist/adele", html=SAMPLE_HTML, clicked=clicked)
    active, other = make_report().wrappers
    dropped = replace(other, score=WrapperScore(sample_names=(MARKUP,))).set_status(WrapperStatus.BELOW_BASELINE)
    rows = [
        make_row("Adele", ["Hello", ("Skyfall", [0, 1]), "A" * 150], popularity=9),
        make_row("Adema", popularity=2),
        make_row(f"Evil {MARKUP}", [MARKUP]),
    ]
    publish_rows(store, rows, listed=["Silent Sam"], samples=[sample], wrappers=[active, dropped])
    publish_rows(store, [], "musician:coupons", reason="no list explains the clicks")
    psycho = [make_row("Psycho (1960 film)", id="p60", popularity=7), make_row("Psycho (1998 film)", id="p98")]
    dunes = [
        make_row("Dune", [f"Actor of {year}"], id=str(year), popularity=year)._replace(
            sources=[(f"https://films.example/dune-{year}", "films.example", "w-tunes")]
        )
        for year in (1984, 2021)
    ]
    alien = make_row("Alien")._replace(items=[Item("Ian Holm", [], 0, [0], {"role": "Ash"})])
    publish_rows(store, [*psycho, *dunes, alien], "film:cast")
    budget = Item("$11 million", [], 0, [0], value={"number": 11_000_000, "unit": "USD"})
    publish_rows(store, [alien._replace(items=[budget])], "film:budget")
    return store


@pytest.fixture(scope="module")
def base_url(store):
    with start_server(store, "--allow-origin", "https://Shop.example/", "--allow-host", "answers.example") as url:
        yield url


@pytest.fixture
def tab(page):
    """A page that fails the test on a script error or a Content-Security-Policy violation."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Security Policy" in message.text and errors.append(message.text))
    yield page
    assert not errors


@pytest.fixture(scope="session")
def music_store(tmp_path_factory):
    """The store of a real run. Tests that change it take a copy."""
    store = tmp_path_factory.mktemp("music") / "store"
    struclick.run(trails=MUSIC / "trails.csv", pages=MUSIC / "pages.warc.gz", entities=MUSIC / "entities", store=store)
    return Store(store)
