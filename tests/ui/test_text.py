"""`literal` against a real Markdown parser."""

import random

import pytest
from markdown_it import MarkdownIt

from stackviz.ui.render import literal

PIECES = [*"*_`[]()!<>#-+~|\\&:$.@'\"= 1a", "www.", "http://", "&amp;", "1.", "**", "```", ":smile:", "é"]


@pytest.mark.parametrize("seed", range(5))
def test_any_text_comes_out_as_it_went_in(seed):
    rng, parser = random.Random(seed), MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for _ in range(400):
        text = "x" * rng.randrange(2) + "".join(rng.choices(PIECES, k=rng.randint(1, 8)))
        if text.strip():
            opening, inline, _ = parser.parse(literal(text))
            assert opening.type == "paragraph_open", text
            assert {token.type for token in inline.children} <= {"text", "code_inline"}, text
            assert "".join(token.content for token in inline.children) == " ".join(text.split())


def test_ordinary_sentences_are_left_alone():
    sentence = "It adds 0.4 points (−1.2 to +2.0%) over naive_bayes, on 4,521 rows of bank.csv."
    assert literal(sentence) == sentence
