import pytest

from struclick_shared.models.report import Funnel
from struclick_shared.storage.store import Store
from tests.support.published import make_row, publish_example_topics, publish_rows


@pytest.fixture
def store(tmp_path):
    return publish_example_topics(Store(tmp_path / "store"))


@pytest.fixture
def film_store(tmp_path):
    """Two topics of one category, whose titles resemble each other."""
    store = Store(tmp_path / "films")
    titles = (
        "Alien|Aliens|Gigli|Rocky II|The Cable Guy|Bee|Bee Movie|Away|Cast Away|Night Moves|Night Waves|Night Movies"
    )
    titles += "|Borat: Cultural Learnings|Hobbit: The Journey|Hobbit: The Battle|Tom Hanks|Tyra Banks|Blade: Trinity"
    cast = [
        make_row("Magnolia", ["Tom Cruise", "Julianne Moore"], popularity=5),
        make_row("Eyes Wide Shut", ["Tom Cruise", ("Todd Field", [1])], popularity=9),
        make_row("Amélie", ["Audrey Tautou (actress)", "Clémence Poésy"]),
        *map(make_row, titles.split("|")),
    ]
    fields = {"listed": ["Blade"], "category_nouns": ("movie",)}
    publish_rows(store, cast, "film:cast", funnel=Funnel(trails=90), wordings=("actors",), **fields)
    directors = [make_row(title, ["Todd Field"]) for title in ("Little Children", "In the Bedroom")]
    directors.append(make_row("Magnolia", ["Paul Thomas Anderson"], popularity=5))
    publish_rows(store, directors, "film:director", funnel=Funnel(trails=20), **fields)
    return store
