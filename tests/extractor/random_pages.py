"""Random markup with every kind of label, class and attribute that a condition can test."""

from html import escape

LABELS = ["Songs", "Song", "Top songs", "Albums", 'Fans\' "picks"', "Cast:", "Songs [edit]"]


def generate_table(rng, depth):
    header = "".join(f"<th>{escape(rng.choice(LABELS))}</th>" for _ in range(3))
    rows = ([generate_markup(rng, depth // 3) for _ in range(rng.randint(1, 3))] for _ in range(2))
    return (
        f"<table><tr>{header}</tr>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows) + "</table>"
    )


def generate_markup(rng, depth):
    fragments = []
    for _ in range(rng.randint(1, 4)):
        label, choice = escape(rng.choice(LABELS)), rng.random()
        if choice < 0.3:
            tag = rng.choice(["h2", "h3", "b", "span"])
            fragments.append(f"<{tag}>{label}</{tag}>")
        elif choice < 0.4:
            fragments.append(f" {label} ")
        elif choice < 0.65 or not depth:
            href = rng.choice(["/song/", "#song-", "/album/"]) + str(rng.randrange(10**6))
            attributes = f'href="{href}"' + f' class="{rng.choice(["", "go"])}"'
            fragments.append(f"<a {attributes}>{rng.randrange(10**6)}</a>")
        elif choice < 0.72:
            fragments.append(generate_table(rng, depth))
        elif choice < 0.76:
            panel, body = rng.randrange(10**6), generate_markup(rng, depth - 1)
            fragments.append(f'<button id="t{panel}" aria-controls="p{panel}">{label}</button>')
            fragments.append(f'<div id="p{panel}" aria-labelledby="t{panel}">{body}</div>')
        else:
            tag, hashed_class = rng.choice(["div", "section"]), f'class="row_x{rng.randrange(9999):04}"'
            attribute = rng.choice(
                ['class="row  odd"', 'class="row_top"', hashed_class, 'id="top-songs"', 'role="list"']
            )
            fragments.append(f"<{tag} {attribute}>{generate_markup(rng, depth - 1)}</{tag}>")
    return "".join(fragments)
