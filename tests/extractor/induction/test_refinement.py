"""For each pass after the beam search: a site that is learned correctly with the pass, and wrongly without it."""

import random

import pytest

from struclick_extractor.features.conditions import Condition, LabelLocator
from struclick_extractor.induction import learner, specialization
from struclick_extractor.induction.beam_search import find_best_rule
from tests.extractor.training import ClickedSite, render_list


def build_competing_list_site():
    rng = random.Random(1)
    sizes = [{"song": rng.randint(3, 9), "album": rng.randint(1, 3)} for _ in range(60)]
    sections = [[render_list(kind, page, size, kind) for kind, size in sizes[page].items()] for page in range(60)]
    bodies = [f"<main>{''.join(sections[page])}</main>{render_list('fan', page, 30, 'Fans')}" for page in range(60)]
    kinds = [rng.choices(["song", "album"], [3, 1], k=2) for _ in range(60)]
    return ClickedSite(bodies, lambda page: [(kind, rng.randrange(sizes[page][kind])) for kind in kinds[page]], "song")


def build_missing_list_site():
    """Unclicked pages have albums in the markup that clicked pages use only for songs."""
    bodies = [
        render_list("song" if page < 30 else "album", page, 4, "Songs" if page < 30 else "Albums", "<li><i>{}</i></li>")
        + render_list("fan", page, 9, "Fans")
        for page in range(32)
    ]
    bodies = [body.replace("/x/", "/s/", 4) for body in bodies]
    bodies = [body.replace("<i>", '<i class="hit">') for body in bodies]
    return ClickedSite(bodies, lambda page: [("song", page % 4)] * (page < 30), "hit")


def build_advertisement_site():
    """A few unclicked pages have a link of another shape under the list's heading."""
    bodies = [
        render_list("song", page, 4, "Songs")
        + f'<p><a href="http://ads.example/{page}">ad {page} 0</a></p>' * (page >= 30)
        + render_list("album", page, 9, "Albums")
        for page in range(34)
    ]
    return ClickedSite(bodies, lambda page: [("song", page % 4)] * (page < 30))


def build_two_heading_site():
    bodies = [
        render_list("song", page, 4, "Tracks" if page % 4 else "Singles")
        + render_list("album", page, 9, f"Albums{'abcdefghij'[page % 10]}")
        for page in range(40)
    ]
    return ClickedSite(
        [shuffle_sections(body, page) for page, body in enumerate(bodies)], lambda page: [("song", page % 3)]
    )


def shuffle_sections(body, seed):
    sections = body.split("<h2>")[1:]
    return "".join(f"<h2>{section}" for section in random.Random(seed).sample(sections, len(sections)))


def build_marked_first_rows_site():
    bodies = [
        render_list("song", page, 30 + page % 5, "Songs").replace("<li>", '<li class="top">', 3)
        + render_list("album", page, 20, "Albums", '<li class="top">{}</li>')
        for page in range(40)
    ]
    return ClickedSite(bodies, lambda page: [("song", page % 3 if page % 13 else 20)])


def build_enclosed_heading_site():
    """Unclicked pages enclose their headings in a `div`."""
    bodies = [render_list("song", page, 4, "Songs") + render_list("album", page, 9, "Albums") for page in range(36)]
    bodies[30:] = [body.replace("<h2>", "<div><h2>").replace("</h2>", "</h2></div>") for body in bodies[30:]]
    return ClickedSite(bodies, lambda page: [("song", page % 4)] * (page < 30))


def build_selected_songs_site():
    """Unclicked pages qualify the heading."""
    titles = ["Songs"] * 30 + ["Selected songs"] * 6
    bodies = [
        render_list("song", page, 4, titles[page]) + render_list("album", page, 9, "Albums") for page in range(36)
    ]
    return ClickedSite(bodies, lambda page: [("song", page % 4)] * (page < 30))


def test_a_qualified_heading_is_the_same_list_on_pages_without_the_plain_one():
    site = build_selected_songs_site()
    assert site.learn_names() == site.get_names("song")


def build_unlabelled_lead_site():
    """The lead item precedes the heading, so the best single rule selects all of `main`, which may have an album."""
    bodies = [
        render_list("fan", page, 20)
        + f'<main><hr><p class="lead"><a href="/x/{page}-song0">song {page} 0</a></p>'
        + render_list("song", page, 4, "Tracks", start=1)
        + render_list("album", page, 1, "Albums") * (page % 3 == 0)
        + "</main>"
        for page in range(40)
    ]
    return ClickedSite(bodies, lambda page: [("song", 1 + page % 4)] + [("song", 0)] * (page % 2))


def build_optional_section_site():
    """The clicked pages happen to have a section of news before the songs, and the other pages do not."""
    bodies = [
        render_list("fan", page, 9, "Fans").join(["<nav>", "</nav>"])
        + "<h3>News</h3>" * (page < 30)
        + render_list("song", page, 4, row='<li class="hit">{}</li>')
        + render_list("album", page, 20)
        for page in range(32)
    ]
    return ClickedSite(bodies, lambda page: [("song", page % 4)] * (page < 30))


def build_qualified_heading_site():
    bodies = [
        render_list("song", page, 4, "Studio Songs")
        + render_list("song", page, 3 * (page % 2), "Live Songs", start=4)
        + render_list("album", page, 9, "Albums")
        for page in range(30)
    ]
    return ClickedSite(bodies, lambda page: [("song", page % 2)] * (page < 16), "songs")


def build_foreign_section_site():
    """Only a few pages divide their works into sections, and another intent asks for one of these."""
    bodies = [
        "<h2>Works</h2>"
        + render_list("song", page, 8)
        + ("<h3>Videos</h3>" + render_list("video", page, 2)) * (page % 4 == 0)
        + render_list("fan", page, 20, "Fans")
        for page in range(40)
    ]
    other_clicks = {"clips": lambda page: [("video", 0), ("video", 1)] * (page % 4 == 0)}
    return ClickedSite(bodies, lambda page: [("song", page % 3)] * (page < 24), other_clicks=other_clicks)


def build_short_foreign_list_site():
    """Four ninths of the clicks are on the only link of another intent's list."""
    sizes = {"label": 1, "song": 20, "fan": 60}
    bodies = [
        "".join(render_list(kind, page, size, kind if kind != "fan" else f"#{page}") for kind, size in sizes.items())
        for page in range(45)
    ]
    bodies = [shuffle_sections(body, page) for page, body in enumerate(bodies)]
    other_clicks = {
        "publisher": lambda page: [("label", 0)],
        "tour": lambda page: [("fan", page), ("fan", 0), ("song", page % 20)],
    }
    return ClickedSite(
        bodies, lambda page: [("song", page * 7 % 20) if page % 9 < 5 else ("label", 0)], other_clicks=other_clicks
    )


def build_duplicate_url_site():
    """Some songs have the URL of a popular list's link, and so the baseline explains their clicks."""
    bodies = [
        render_list("fan", page, 20, "Fans")
        + render_list("hit", page, 2, "Hits").replace(f"/x/{page}-hit", f"/hit/{page}-")
        + render_list("song", page, 8, "Tracks")
        .replace(f"/x/{page}-song6", f"/hit/{page}-0")
        .replace(f"/x/{page}-song7", f"/hit/{page}-1")
        for page in range(48)
    ]
    other_clicks = {"": lambda page: [("hit", 0), ("hit", 1), ("fan", page % 20)]}
    return ClickedSite(bodies, lambda page: [("song", page % 8), ("hit", page % 2)], other_clicks=other_clicks)


def build_popular_neighbor_site():
    """Everyone clicks the fans, which are in one box with the songs."""
    bodies = [
        f"<main>{render_list('song', page, 2, 'Tracks')}{render_list('fan', page, 4, 'Fans')}</main>"
        + render_list("album", page, 30, "Albums")
        for page in range(60)
    ]
    other_clicks = {"": lambda page: [("fan", page % 4), ("fan", 0), ("album", page % 30), ("album", page * 7 % 30)]}
    return ClickedSite(
        bodies,
        lambda page: [("song", page % 2), ("fan", page % 4), ("fan", 0), ("album", page % 30)],
        other_clicks=other_clicks,
    )


def keep_rule(_, rule, *__):
    return rule


@pytest.mark.parametrize(
    ("module", "name", "no_op", "build_site"),
    [
        pytest.param(module, name, no_op, build_site, id=name)
        for module, name, no_op, build_site in [
            (learner, "exclude_competing_lists", keep_rule, build_competing_list_site),
            (learner, "list_labelled_alternatives", lambda *_: [], build_unlabelled_lead_site),
            (specialization, "_find_label", lambda *_: [], build_missing_list_site),
            (specialization, "_find_shape", lambda *_: [], build_advertisement_site),
            (learner, "find_list_parts", lambda _, rule, __: learner.ListParts([rule], []), build_two_heading_site),
            (learner, "widen_label", keep_rule, build_qualified_heading_site),
            (learner, "exclude_foreign_sections", keep_rule, build_foreign_section_site),
            (learner, "include_later_rows", keep_rule, build_marked_first_rows_site),
            (learner, "find_layout_variants", lambda *_: [], build_enclosed_heading_site),
        ]
    ],
)
def test_the_pass_is_needed_to_learn_the_list(module, name, no_op, build_site, monkeypatch):
    site = build_site()
    assert site.learn_names() == site.get_names("song")
    monkeypatch.setattr(module, name, no_op)
    assert site.learn_names() != site.get_names("song")


def test_another_sections_heading_is_removed_and_the_lists_own_is_kept():
    for site, heading, is_kept in [
        (build_optional_section_site(), "News", False),
        (build_missing_list_site(), "Songs", True),
    ]:
        label = Condition("word", heading, locator=LabelLocator("after", "h2" if is_kept else "h3"))
        rule = site.make_rule(Condition("class", "hit", "i" if is_kept else "li"), label)
        assert specialization._remove_page_filters(site.objective, rule) == (rule if is_kept else rule[:1])


def test_links_that_are_clicked_like_the_others_are_not_excluded_by_their_href():
    site = build_duplicate_url_site()
    label = Condition("word", "Tracks", locator=LabelLocator("after", "h2"))
    rule = site.make_rule(label, Condition("href-start", "/hit/", is_negated=True))
    assert learner.include_clicked_hrefs(site.training, rule) == rule[:1]


def test_the_intents_label_decides_between_two_lists_that_other_intents_divide():
    """Each of the lists beside the topic's is another intent's, and one of them has half of the topic's clicks."""
    sizes = {"song": 1, "album": 2, "fan": 9}
    bodies = [
        "<main>"
        + "".join(f"<div><span>{kind}</span>{render_list(kind, page, size)}</div>" for kind, size in sizes.items())
        + f"</main>{render_list('ad', page, 30)}"
        for page in range(40)
    ]
    other_clicks = {"members": lambda page: [("fan", page % 9)], "records": lambda page: [("album", page % 2)]}
    site = ClickedSite(
        bodies, lambda page: [("song", 0), ("fan", page % 3)][: 1 + bool(page % 9)], "song", other_clicks
    )
    assert site.learn_names() == site.get_names("song")


def test_a_rule_is_narrowed_to_the_part_that_has_the_surplus():
    site = build_popular_neighbor_site()
    narrowed = learner.narrow_to_surplus(site.objective, site.make_rule(Condition("tag", tag="main")))
    assert (site.training.select_nodes(narrowed) == site.get_nodes("song")).all()


def test_another_intents_short_list_does_not_outrank_a_list_with_more_clicks():
    site = build_short_foreign_list_site()
    rules = find_best_rule(site.objective).rule, learner._find_main_rule(site.objective)
    assert [site.select_names(rule) for rule in rules] == [site.get_names("label"), site.get_names("song")]
