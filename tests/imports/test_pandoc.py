"""No picture is left in silence, in whatever the real pandoc writes."""

import json
import random
import subprocess
from itertools import count
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from shared.imports.record import SentFile
from testkit.programs import program
from tests.imports.test_planner import plan, planner, skipped

DOCUMENTS = 200
# In one run, pandoc writes each top-level div as a document of its own, and reads that again to list what
# it shows. It garbles some pictures itself, as by breaking a line in the middle of a tag.
EACH_BY_ITSELF = """
function Pandoc(all)
  return pandoc.Pandoc(all.blocks:map(function (div)
    local options, shown = {reference_links = div.identifier == "references"}, {}
    local text = pandoc.write(pandoc.Pandoc(div.content), all.meta.dialect, options)
    local function note(element) table.insert(shown, element.src or element.text) end
    pandoc.read(text, all.meta.dialect):walk({Image = note, RawInline = note, RawBlock = note})
    return pandoc.RawBlock("html", text .. "<SHOWN>" .. table.concat(shown, " ") .. "<END>")
  end))
end
"""
NO_ATTRIBUTES = ["", [], []]
ADDRESSES = [
    *("media/{}.png", "./Pictures/{}.emf", "my files/{} (1).jpg", "图片/{}.png", "/home/ada/{}.png"),
    *("/static/job/{}.png", "/static/{}", "https://example.test/{}.png", "https://example.test/{}"),
]
WORDS = ["tide", "harbour", "a_b", "[1]", "2*3", "<b", "it's", "a|b", "猫", "`", "$5", "(see", "it)", "!"]


def node(name, *contents):
    return {"t": name, "c": contents[0] if len(contents) == 1 else contents} if contents else {"t": name}


class Writer:
    """Makes a random document in pandoc's own model, in which each picture has an address of its own."""

    def __init__(self, seed):
        self.dice, self.pictures, self._numbers = random.Random(seed), [], count()

    def address(self):
        self.pictures.append(self.dice.choice(ADDRESSES).format(f"picture{next(self._numbers)}x"))
        return self.pictures[-1]

    def words(self, most=6):
        chosen = self.dice.choices(WORDS, k=self.dice.randint(1, most))
        return [each for word in chosen for each in (node("Space"), node("Str", word))][1:]

    def picture(self):
        choose = self.dice.choice
        attributes = choose([NO_ATTRIBUTES, ["", [], [["width", "1.5in"], ["height", "2in"]]]])
        description = choose([[], self.words(), self.words(30)])
        return node("Image", attributes, description, [self.address(), choose(["", "", "A title"])])

    def inline(self, depth):
        forms = [
            self.picture,
            self.picture,
            lambda: node("Link", NO_ATTRIBUTES, [self.picture()], ["https://example.test/", ""]),
            lambda: node("Span", ["anchor", [], []], [self.picture()]),
            lambda: node("Strong", [self.picture()]),
            lambda: node("Code", NO_ATTRIBUTES, "![](in-a-span.png)"),
            lambda: node("RawInline", "html", f'<img src="{self.address()}">'),
            lambda: node("RawInline", "html", f'<image xlink:href="{self.address()}">'),
            lambda: node("Image", NO_ATTRIBUTES, [self.picture()], [self.address(), ""]),
        ]
        return self.dice.choice(forms + [lambda: node("Note", self.blocks(0))] * (depth > 0))()

    def line(self, depth):
        return [*self.dice.choice([[], [*self.words(), node("Space")]]), self.inline(depth)]

    def table(self, depth):
        columns = self.dice.randint(1, 3)
        width = self.dice.choice([node("ColWidthDefault"), node("ColWidth", 0.9 / columns)])
        content = self.dice.choice([lambda: [node("Plain", self.line(0))], lambda: self.blocks(depth - 1)])
        align = node(self.dice.choice(["AlignDefault", "AlignRight"]))

        def rows(number):
            return [
                [NO_ATTRIBUTES, [[NO_ATTRIBUTES, align, 1, 1, content()] for _ in range(columns)]]
                for _ in range(number)
            ]

        head, body = [NO_ATTRIBUTES, rows(self.dice.randint(0, 1))], [NO_ATTRIBUTES, 0, [], rows(2)]
        return node(
            "Table", NO_ATTRIBUTES, [None, []], [[align, width]] * columns, head, [body], [NO_ATTRIBUTES, []]
        )

    def block(self, depth):
        def items():
            return [self.blocks(depth - 1) for _ in range(2)]

        def steps():
            style = self.dice.choice(["Decimal", "LowerAlpha", "UpperAlpha", "LowerRoman"])
            mark = self.dice.choice(["Period", "OneParen", "TwoParens"])
            return node("OrderedList", [1, node(style), node(mark)], items())

        leaves = [
            *[lambda: node("Para", self.line(depth))] * 3,
            lambda: node("Header", 2, NO_ATTRIBUTES, self.line(0)),
            lambda: node("LineBlock", [self.line(0), self.line(0)]),
            lambda: node("CodeBlock", ["", self.dice.choice([[], ["sh"]]), []], "echo `date`\n\nls"),
            lambda: node("RawBlock", "html", f'<svg><image href="{self.address()}"/></svg>'),
        ]
        containers = [
            *[steps] * 2,
            lambda: node("BulletList", items()),
            lambda: node("DefinitionList", [[self.words(), items()]]),
            lambda: node("BlockQuote", self.blocks(depth - 1)),
            lambda: node("Div", ["", ["note"], []], self.blocks(depth - 1)),
            lambda: self.table(depth),
        ]
        return self.dice.choice(leaves + containers * (depth > 0))()

    def blocks(self, depth):
        return [self.block(depth) for _ in range(self.dice.randint(1, 2))]


def pandoc(*arguments, text=""):
    command = [program("pandoc"), *arguments]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout.decode()


def in_fenced_blocks(addresses, text):
    """pandoc leaves a fence open if it starts a quote in a list, and what follows is then code."""
    blocks = [each for each in MarkdownIt().parse(text) if each.type == "fence" and each.info != "{=html}"]
    return {address for address in addresses if any(address in unquote(each.content) for each in blocks)}


@pytest.mark.parametrize("dialect", ["markdown", "gfm"])
def test_every_picture_is_imported_or_skipped_and_code_is_left_alone(dialect, tmp_path):
    writers = list(map(Writer, range(DOCUMENTS)))
    divs = [
        node("Div", ["" if number % 5 else "references", [], []], writer.blocks(2))
        for number, writer in enumerate(writers)
    ]
    (script := tmp_path / "each.lua").write_text(EACH_BY_ITSELF)
    batch = json.dumps(json.loads(pandoc("--to", "json")) | {"blocks": divs})
    written = pandoc("--from", "json", "-M", f"dialect={dialect}", "--lua-filter", script, text=batch)
    documents = [each.lstrip("\n").split("<SHOWN>") for each in written.split("<END>")[:-1]]

    codes, pictures = set(), 0
    for writer, (text, shown) in zip(writers, documents, strict=True):
        manifest = plan(text)
        named = [each.written for each in manifest.entries.values()] + [
            each.source for each in manifest.skipped
        ]
        kept = [
            address for address in writer.pictures if address in unquote(text) and address in unquote(shown)
        ]
        assert set(kept) - set(map(unquote, named)) <= in_fenced_blocks(kept, text), text
        rewritten = planner().completed(manifest, kept=(), pages=(), pending=()).markdown.decode()
        assert rewritten.count("in-a-span.png") == text.count("in-a-span.png")
        codes |= {each.code for each in manifest.skipped}
        pictures += len(kept)
    assert pictures > 3 * DOCUMENTS and ("indented" in codes or dialect == "gfm")


def test_pictures_under_lettered_steps_are_named_and_the_remedy_imports_them():
    source = """<ol type="a"><li><p>Knot</p><p><img src="a.png"></p></li></ol>
        <dl><dt>Bight</dt><dd><p>A loop</p><p><img src="b.png"></p></dd></dl>"""
    files = [SentFile(path=f"{name}.png", size=1, sha256=name * 64) for name in "ab"]

    default, gfm = (
        plan(pandoc("--from", "html", "--to", dialect, text=source), files) for dialect in ("markdown", "gfm")
    )

    assert (default.listed, skipped(default)) == ([], [(3, "a.png", "indented"), (9, "b.png", "indented")])
    assert "--to gfm" in default.skipped[0].reason
    assert (len(gfm.listed), skipped(gfm)) == (2, [])
