"""The alternative to learning: one XPath for each list and site, on parsel and warcio, in one process.

A model wrote these XPaths knowing the answers, so the script learns nothing. Its score is the upper bound for a
suite, and its time is the speed baseline.

    python -m benchmarks.by_hand SUITE_DIRECTORY > answers.jsonl
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

from parsel import Selector
from warcio.archiveiterator import ArchiveIterator


class SiteRule(NamedTuple):
    urls: str
    """A regex that finds the entities' pages."""
    name: str
    """A regex whose groups, matched on the title, make the entity's name."""
    lists: dict[str, str]
    title: str = "//title"


QT = "//h2[{}]/following-sibling::div[1]//b/a"
JAVA = "//section[{}]//a[@class='member-name-link']"
INFOBOX = "//table[contains(@class,'infobox')]//tr[th='{}']/td//a[not(ancestor::sup)]"
CREW = "//h1[.='Production and Technical Credits']/following::table[1]//tr[td[1]='{}']//a"
SPHINX = "//p[@class='rubric'][.='{}']/following-sibling::table[1]//td[1]//a"
DOXYGEN = "//table[tr/td/h2/a/@id='{}']/tr[not(contains(@class,'inherit'))]/td[contains(@class,'ItemRight')]/a[1]"

RULES = {
    "qt": [
        SiteRule(r"qt-5/\w+/[\w-]+\.html$", r"(\S+) (?:Class|Struct) \|", {
            "signals": QT.format("@id='signals'"),
            "slots": QT.format("contains(@id,'-slots')"),
            "properties": "//h2[@id='properties']/following-sibling::*[1]//b/a"}),
    ],
    "java": [
        SiteRule(r"/(?<!class-use/)[A-Z][\w.]*\.html$", r"(\S+) \(Java", {
            "methods": JAVA.format("@id='method-summary'"),
            "fields": JAVA.format("@id='field-summary' or @id='enum-constant-summary'")}),
    ],
    "gtk": [
        SiteRule(r"gtk3/Gtk\w+\.html$", r"(\w+):", {
            "signals": "//td[@class='signal_name']/a",
            "properties": "//div[h2='Properties']//td[@class='property_name']/a"}),
        SiteRule(r"gtk4/(class|iface)\.\w+\.html$", r"(Gtk)\.(\w+)", {
            "signals": "//nav//a[@class='signal']",
            "properties": "//nav//a[@class='property']"}),
    ],
    "pandas": [
        SiteRule(r"api/pandas\.([\w.]+\.)?[A-Z]\w+\.html$", r"(\S+) —", {
            "methods": SPHINX.format("Methods"),
            "attributes": SPHINX.format("Attributes")}),
    ],
    "gtkmm": [
        SiteRule(r"/(class|struct)\w+\.html$", r"gtkmm: ([\w:]+)", {
            "methods": DOXYGEN.format("pub-methods"),
            "protected": DOXYGEN.format("pro-methods"),
            "statics": DOXYGEN.format("pub-static-methods")}),
    ],
    # This suite's pages cannot be redistributed, so it is available only through --suites-from.
    "films": [
        SiteRule("wikipedia", "(.+)", title="//h1", lists={
            "cast": INFOBOX.format("Starring"),
            "director": INFOBOX.format("Directed by"),
            "producers": INFOBOX.format("Produced by")}),
        SiteRule("the-numbers", "(.+) - Box Office", {
            "cast": "//h1[.='Cast']/following::table[1]//a[starts-with(@href,'/person/')]",
            "director": CREW.format("Director"),
            "producers": CREW.format("Producer")}),
    ],
}  # fmt: skip


def read_entity_pages(suite: Path) -> Iterator[tuple[SiteRule, str, str, Selector]]:
    with (suite / "pages.warc.gz").open("rb") as file:
        for record in ArchiveIterator(file):
            url = record.rec_headers["WARC-Target-URI"]
            for rule in RULES[suite.name]:
                if re.search(rule.urls, url):
                    charset = record.http_headers["Content-Type"].split("=")[1]
                    page = Selector(record.content_stream().read().decode(charset, "replace") or " ")
                    if match := re.match(rule.name, page.xpath(f"normalize-space({rule.title})").get()):
                        yield rule, url, "".join(match.groups()), page


def extract_answer_rows(suite: Path) -> Iterator[dict]:
    (entity_file,) = (suite / "entities").glob("*.txt")
    answers = defaultdict(lambda: defaultdict(list))
    for rule, url, entity, page in read_entity_pages(suite):
        for intent, xpath in rule.lists.items():
            for link in page.xpath(xpath):
                if name := link.xpath("normalize-space()").get():
                    answers[intent, entity][name].append(urljoin(url, link.attrib.get("href", "")))
    for (intent, entity), urls_by_name in answers.items():
        items = [{"name": name, "urls": urls} for name, urls in urls_by_name.items()]
        yield {"category": entity_file.stem, "intent": intent, "entity": entity, "items": items}


if __name__ == "__main__":
    for row in extract_answer_rows(Path(sys.argv[1])):
        print(json.dumps(row))
