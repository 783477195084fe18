"""The suites: sites from Debian's documentation packages, with expected answers from each generator's own index."""

import gzip
import json
import zlib

from lxml import etree

from benchmarks.cache import unpack_debian_package
from benchmarks.suite import Suite


def load_qt() -> Suite:
    """qdoc. Signals and slots sit in identical tables, told apart only by the heading above."""
    suite, base = Suite("qt-class"), "https://doc.qt.example/qt-5/"
    root = unpack_debian_package("qtbase5-doc-html") / "usr/share/qt5/doc"
    suite.add_site(base, root)
    for index in sorted(root.glob("*/*.index")):
        directory = f"{base}{index.parent.name}/"
        for node in etree.parse(index).xpath("//class[@status!='internal'][@access='public']"):
            entity = node.get("fullname") or node.get("name")
            suite.add_entity(entity, directory + node.get("href"))
            for intent, members in {
                "signals": "function[@meta='signal']",
                "slots": "function[@meta='slot']",
                "properties": "property",
            }.items():
                for member in node.xpath(members + "[@href]"):
                    suite.add_item(intent, entity, member.get("name"), directory + member.get("href"))
    return suite


def load_java() -> Suite:
    """Javadoc. URLs vary in depth, rows alternate classes, and most pages are no entity's page."""
    suite, base = Suite("java-class"), "https://docs.java.example/17/api/"
    root = unpack_debian_package("openjdk-17-doc") / "usr/share/doc/openjdk-17-jre-headless/api"
    suite.add_site(base, root)
    by_path = {url.removeprefix(base).partition("/")[2]: url for url in suite.pages}

    def read_index(name: str) -> list[dict[str, str]]:
        text = (root / f"{name}-search-index.js").read_text("utf-8")
        return json.loads(text[text.index("[") : text.rindex("]") + 1])

    def get_page_url(package: str, entity: str) -> str:
        return by_path.get(f"{package.replace('.', '/')}/{entity}.html", "")

    for row in read_index("type"):
        suite.add_entity(row["l"], get_page_url(row.get("p", ""), row["l"]))
    for row in read_index("member"):
        name, call, _ = row["l"].partition("(")
        anchor = row.get("u", row["l"])
        if not anchor.startswith("%3Cinit%3E"):
            url = f"{get_page_url(row['p'], row['c'])}#{anchor}"
            suite.add_item("methods" if call else "fields", row["c"], name, url)
    return suite


def load_gtk() -> Suite:
    """Two sites, two generators, the same entities: one writes GtkButton, the other Gtk.Button."""
    suite = Suite("gtk-class")
    intents = {"signal": "signals", "property": "properties"}

    base, root = (
        "https://developer.gnome.example/gtk3/",
        unpack_debian_package("libgtk-3-doc") / "usr/share/gtk-doc/html/gtk3",
    )
    suite.add_site(base, root)
    for page in root.glob("Gtk*.html"):
        suite.add_entity(page.stem, base + page.name)
    for keyword in etree.parse(root / "gtk3.devhelp2").iter("{*}keyword"):
        name, link = keyword.get("name"), keyword.get("link")
        if keyword.get("type") in intents and name.endswith(f"” {keyword.get('type')}"):
            entity = link.partition("#")[2].partition("-")[0]
            suite.add_entity(entity, base + link.partition("#")[0])
            suite.add_item(intents[keyword.get("type")], entity, name.split("“")[1].split("”")[0], base + link)

    base, root = (
        "https://docs.gtk.example/gtk4/",
        unpack_debian_package("libgtk-4-doc") / "usr/share/doc/libgtk-4-doc/gtk4",
    )
    suite.add_site(base, root)
    symbols = json.loads(gzip.decompress((root / "index.json.gz").read_bytes()))["symbols"]
    for symbol in symbols:
        if kind := {"class": "class", "interface": "iface"}.get(symbol["type"]):
            suite.add_entity(f"Gtk{symbol['name']}", f"{base}{kind}.{symbol['name']}.html")
    for symbol in symbols:
        if symbol["type"] in intents:
            url = f"{base}{symbol['type']}.{symbol['type_name']}.{symbol['name']}.html"
            suite.add_item(intents[symbol["type"]], f"Gtk{symbol['type_name']}", symbol["name"], url)
    return suite


def load_pandas() -> Suite:
    """Sphinx, with its inventory as the index."""
    suite, base = Suite("pandas-class"), "https://pandas.example/docs/"
    root = unpack_debian_package("python-pandas-doc") / "usr/share/doc/python-pandas-doc/html"
    suite.add_site(base, root)
    inventory = zlib.decompress((root / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()
    entries = [line.split()[:4] for line in inventory.splitlines()]
    for name, role, _, link in entries:
        if role in ("py:class", "py:exception"):
            suite.add_entity(name, base + link.partition("#")[0])
    intents = {"py:method": "methods", "py:attribute": "attributes", "py:property": "attributes"}
    for name, role, _, link in entries:
        if role in intents:
            entity, _, member = name.rpartition(".")
            suite.add_item(intents[role], entity, member, base + link.replace("$", name))
    return suite


def load_gtkmm() -> Suite:
    """Doxygen, with its tag file as the index."""
    suite, base = Suite("gtkmm-class"), "https://gtkmm.example/reference/"
    root = unpack_debian_package("libgtkmm-3.0-doc") / "usr/share/doc/libgtkmm-3.0-doc/reference"
    suite.add_site(base, root / "html")
    for node in etree.parse(root / "gtkmm-3.0.tag").xpath("compound[@kind='class' or @kind='struct']"):
        entity, page = node.findtext("name"), node.findtext("filename")
        suite.add_entity(entity, base + page)
        for intent, members in {
            # The tag file lists each class's wrap() too, which is a free function.
            "methods": "member[@kind='function'][not(@protection or @static)][name!='wrap']",
            "protected": "member[@kind='function'][@protection='protected'][not(@static)]",
            "statics": "member[@kind='function'][not(@protection)][@static]",
        }.items():
            for member in node.xpath(members + "[anchorfile=$page]", page=page):
                suite.add_item(intent, entity, member.findtext("name"), f"{base}{page}#{member.findtext('anchor')}")
    return suite


SUITES = {"qt": load_qt, "java": load_java, "gtk": load_gtk, "pandas": load_pandas, "gtkmm": load_gtkmm}
