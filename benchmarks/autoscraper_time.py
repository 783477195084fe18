"""Times a run from an examples file beside AutoScraper, which is told each page's site and learns the same rows.

pip install autoscraper beautifulsoup4==4.12.3
python -m benchmarks.autoscraper_time EXAMPLES PAGES.warc.gz
"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from fastwarc.warc import ArchiveIterator, WarcRecordType

from benchmarks.measure import USAGE_COLUMNS, call_in_new_process, execute_command, measure_call, print_table
from benchmarks.product import COMMAND, compile_bytecode
from struclick_summarizer.tabular.example_reader import read_examples


def run_struclick(examples: str, pages: str) -> None:
    with tempfile.TemporaryDirectory() as store:
        execute_command([*COMMAND, "run", "--examples", examples, "--pages", pages, "--store", store])


def run_autoscraper(examples: str, pages: str) -> None:
    with Path(pages).open("rb") as file:
        html_by_url = {
            record.headers["WARC-Target-URI"]: record.reader.read().decode(errors="replace")
            for record in ArchiveIterator(file, record_types=WarcRecordType.response)
        }
    scrapers = {}
    for row in read_examples([examples]):
        scraper = scrapers.setdefault(urlsplit(row.url).netloc, import_module("autoscraper").AutoScraper())
        values = {intent: [item.name for item in items] for intent, items in row.items_by_intent.items()}
        scraper.build(url=row.url, html=html_by_url[row.url], wanted_dict=values | {"name": [row.name]}, update=True)
    for url, html in html_by_url.items():
        if scraper := scrapers.get(urlsplit(url).netloc):
            scraper.get_result_similar(url=url, html=html, group_by_alias=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("examples", help="An examples file whose rows have URLs.")
    parser.add_argument("pages")
    arguments = parser.parse_args()
    compile_bytecode()
    tools = {"STRUCLICK": run_struclick, "AutoScraper": run_autoscraper}
    inputs = arguments.examples, arguments.pages
    rows = ([name, *call_in_new_process(measure_call, tool, *inputs)[0].format_cells()] for name, tool in tools.items())
    print_table(["Tool", *USAGE_COLUMNS], rows)


if __name__ == "__main__":
    main()
