import random

import pytest

from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.induction.evaluation import TopicSample, build_shared_features, learn_wrappers
from struclick_extractor.induction.seed_matching import match_seeds
from struclick_shared.models.pattern import Pattern
from struclick_shared.models.request import Method
from struclick_shared.models.seed import Seed, SeedOrigin
from tests.extractor.training import parse_candidates

PATTERN = Pattern(id="p", category="band", site="a.example", text="a.example/*", regex="")
MENU = "<nav>" + "".join(f'<a href="/menu/{index}">Menu {index}</a>' for index in range(8)) + "</nav>"


def render_section(title, kind, band, size, row="<li>{}</li>"):
    links = [f'<a href="/x/{kind}{band}-{index}">{kind} {band} {index}</a>' for index in range(size)]
    rows = (row.format(link, kind, band, index) for index, link in enumerate(links))
    return f"<h2>{title}</h2><ul>{''.join(rows)}</ul>" * bool(size)


def learn_site(bodies, get_clicked_paths, method="default"):
    """Return the wrapper reports, and the first words of the names that the used wrappers select."""
    pages = []
    for band, body in enumerate(bodies):
        seeds = [Seed("", "", "", "", [f"a.example{path}"], 1, SeedOrigin.CLICK) for path in get_clicked_paths(band)]
        pages.append(match_seeds(parse_candidates(MENU + body), seeds))
    sample = TopicSample("band:zorp", PATTERN, 1, pages)
    reports = learn_wrappers(sample, lambda: build_shared_features([sample]), Method.from_preset(method), [])
    selectors = [ItemSelector(report.wrapper.xpath) for report in reports if report.is_used]
    items = [*selector.select_items(page.page) for selector in selectors for page in pages]
    return reports, {item.name.split()[0] for item in items}


@pytest.mark.parametrize("seed", range(8))
def test_random_clicks_give_no_wrapper(seed):
    rng = random.Random(seed)
    bodies = [
        "".join(render_section(kind.title(), kind, band, 5) for kind in ("song", "album", "fan")) for band in range(40)
    ]

    def get_random_paths(band):
        paths = [f"/menu/{index}" for index in range(8)] + [
            f"/x/{kind}{band}-{index}" for kind in ("song", "album", "fan") for index in range(5)
        ]
        return rng.choices(paths, [1 / (rank + 1) ** (seed % 2) for rank in range(len(paths))], k=2)

    wrappers, kinds = learn_site(bodies, get_random_paths)
    assert not kinds
    assert "chance" in wrappers[0].status.drop_reason


def test_a_region_with_little_more_than_its_share_of_the_clicks_is_no_list():
    bodies = [
        f"<main>{render_section('', 'song', band, 60)}</main><aside>{render_section('', 'fan', band, 30)}</aside>"
        for band in range(40)
    ]
    paths = ["/x/song{0}-0", "/x/song{0}-{0}", "/x/song{0}-1", "/x/fan{0}-{1}", "/menu/{2}"]
    wrappers, kinds = learn_site(bodies, lambda band: [path.format(band, band % 30, band % 8) for path in paths])
    assert wrappers[0].score.log_likelihood_ratio > 15
    assert not kinds


@pytest.mark.parametrize("seed", range(4))
def test_a_competing_list_with_the_same_markup_and_a_fifth_of_the_clicks_is_excluded(seed):
    rng = random.Random(seed)
    sizes = [{"song": rng.randint(1, 9), "album": rng.randint(1, 9)} for _ in range(40)]
    bodies = [
        "".join(render_section(kind.title(), kind, band, index) for kind, index in page_sizes.items())
        for band, page_sizes in enumerate(sizes)
    ]

    def get_clicked_paths(band):
        return [
            f"/x/{kind}{band}-{rng.randrange(sizes[band][kind])}"
            for kind in rng.choices(["song", "album"], [4, 1], k=2)
        ]

    assert learn_site(bodies, get_clicked_paths)[1] == {"song"}


def test_a_list_that_has_one_of_two_headings_is_selected_under_both():
    kinds = ["single" if band % 4 == 0 else "track" for band in range(40)]
    bodies = [
        render_section(f"{kind}s", kind, band, 4) + render_section("Albums", "album", band, 9)
        for band, kind in enumerate(kinds)
    ]
    assert learn_site(bodies, lambda band: [f"/x/{kinds[band]}{band}-{band % 4}"])[1] == {"single", "track"}


def test_a_permalink_to_each_item_is_not_an_item():
    permalinks = [
        "".join(f'<h3><a href="/x/song{band}-{index}">¶</a></h3>' for index in range(5)) for band in range(20)
    ]
    row = '<li>{0} <i><a href="/x/{1}{2}-{3}">More</a></i></li>'
    bodies = [
        permalinks[band] + render_section("Songs", "song", band, 5, row) + render_section("Albums", "album", band, 9)
        for band in range(20)
    ]
    assert learn_site(bodies, lambda band: [f"/x/song{band}-{band % 5}"])[1] == {"song"}


def test_the_papers_filters_drop_rare_and_repeating_tag_paths():
    bodies = [
        render_section("Songs", "song", band, 5, '<li class="t">{}</li>') + render_section("Albums", "album", band, 3)
        for band in range(30)
    ]

    def get_clicked_paths(band):
        return [f"/x/song{band}-1", *["/menu/1"] * (band % 3 == 0), *["/x/album0-0"] * (band == 0)]

    wrappers, kinds = learn_site(bodies, get_clicked_paths, "paper")
    assert kinds == {"song"}
    assert {report.wrapper.xpath: report.status.drop_reason for report in wrappers} == {
        "/html/body/ul/li[@class = 't']/a": "",
        "/html/body/nav/a": "under 20% of its names or URLs are unique",
        "/html/body/ul/li/a": "it selects under 5% of the clicked links",
    }
