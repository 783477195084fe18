from struclick_extractor.features.candidate_nodes import CandidatePage
from struclick_extractor.induction.seed_matching import SeededPage
from struclick_extractor.wording_comparison import compare_wordings
from struclick_shared.pages.parsing import parse_page

HTML = """<h2>Studio albums</h2><p id=a><a href=/1>One</a><a href=/2>Two</a></p>
<h2>Singles</h2><p id=s><a href=/2>Two</a><a href=/3>Three</a></p><a href=/shop><b>Coupons</b></a><a href=/x>X</a>"""


def test_labels_and_own_lists_are_compared_with_each_list():
    pages = [SeededPage(CandidatePage(parse_page(f"https://site.example/{n}", HTML)), []) for n in range(2)]
    rules = {"band:lps": "//p[@id='a']/a", "band:hits": "//p[@id='s']/a", "band:music": "//p/a"}
    wordings = [f"band:{intent}" for intent in ("hits", "albums", "singles", "coupons")]
    rows = list(compare_wordings(rules, [(wording, pages) for wording in wordings]))
    assert {row.topic: row.section_overlap for row in rows if row.wording == "band:singles"} == {
        "band:lps": 0.0,
        "band:hits": 0.5,
        "band:music": 0.0,
    }
    assert {row.wording: (row.section_overlap, row.list_overlap) for row in rows if row.topic == "band:lps"} == {
        "band:hits": (None, 0.333),
        "band:albums": (1.0, None),
        "band:singles": (0.0, None),
        "band:coupons": (None, None),
    }
