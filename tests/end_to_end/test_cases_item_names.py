"""Whole runs on links whose text is not the item's name."""

from tests.support.web import Case, render_list


class TemplateCase(Case):
    """`template` is formatted for each song. It has several layouts if it is a tuple."""

    template = ""

    def render_link(self, band, index):
        title, templates = band.songs[index], [self.template] if isinstance(self.template, str) else self.template
        return templates[(band.id + index) % len(templates)].format(
            a=f'a href="{self.get_href(band, index)}"',
            title=title,
            short=title[:7] + "…",
            initial=title[0],
            number=band.id * 7 + index,
        )


class TestInlineCardWithAnOptionalBadge(TemplateCase):
    template = (
        '<{a}><span class="x1">{title}</span> <span class="x2">3:{number}</span> <span>{number} €</span></a>',
        '<{a}><b>Neu</b><span class="x1">{title}</span> <span class="x2">3:{number}</span></a>',
    )


class TestSeveralNameLayouts(TemplateCase):
    template = (
        "<{a}>{title}</a>",
        '<{a}>{title} <span class="flag">Nuevo</span></a>',
        '<{a}><i class="avatar">{initial}</i> <span>{title}</span></a>',
    )


class TestHiddenTextAndTruncation(TemplateCase):
    template = (
        '<{a}><span style="display: none">{number}</span><i aria-hidden="true">play_arrow</i>{title}</a>',
        '<{a} title="{title}">{short}</a>',
        "<{a}><ruby>{title}<rt>reading</rt></ruby></a>",
    )


class TestTitleForEachViewport(TemplateCase):
    template = '<{a}><span class="narrow">{short}</span><span class="wide">{title}</span></a>'


class TestConstantLinkText(Case):
    def render_songs(self, band):
        rows = (
            f'<tr><td>{index + 1}</td><td>{title}</td><td><a href="{self.get_href(band, index)}">Anhören</a></td></tr>'
            for index, title in enumerate(band.songs)
        )
        return f"<table>{''.join(rows)}</table>"


class TestCaptionThatRepeatsTheTitle(TemplateCase):
    template = '<h3>{title}</h3><p>Track {number}</p><{a}>Lire la suite<span class="sr"> de {title}</span></a>'


class TestCaptionsWithoutRowElements(TemplateCase):
    template = "<dt>{title}</dt><dd><{a}>▶</a></dd>"

    def render_songs(self, band):
        return f"<dl>{''.join(self.render_links(band))}</dl>"


class TestNamesWithParenthesesBesideACountLink(Case):
    def generate_bands(self):
        bands = super().generate_bands()
        for band in bands[30:]:
            band.songs[2] += " (Live)"
        return bands

    def render_songs(self, band):
        more = f'<a href="/song/{band.id}-99">Alle anzeigen ({len(band.songs)})</a>'
        return render_list([*self.render_links(band), more])
