import pytest
from hypothesis import given
from hypothesis import strategies as st

from weighin.science.words import clean, mark_words, pieces, split_words


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("!!! RT @some_one: fish &amp; chips http://t.co/abc", "!!! fish & chips"),
        ("&#8220;@name: hi&#8221;&#128514; &amp;lt;3", "“ hi”😂 <3"),
        ("&#64;hidden and ＠wide and.@joined", "and and."),
        ("line\nbreak\0 pic.twitter.com/x www.example.org me@example.org htt…", "line break"),
        (
            "Awww... ask @john.doe_92, @mary-jane or IG: some_one on 555-010-0199",
            "Awww... ask , or on",
        ),
        ("meet @ 5, R&D &copy us, and/or", "meet @ 5, R&D &copy us, and/or"),
    ],
)
def test_cleaning(raw, expected):
    assert clean(raw) == expected


@pytest.mark.parametrize(
    ("text", "word", "marked"),
    [
        ("Cat catalogue CAT", "cat", ["Cat", "CAT"]),
        ("I don’t know", "don't", ["don’t"]),
        ("I don't know", "don", ["don"]),
        ("👩‍👩‍👧 and 👩 🇳🇱", "👩", ["👩"]),
        ("👩‍👩‍👧 only", "👩", []),
        ("هَذَا كِتَابٌ جيد", "كِتَابٌ", ["كِتَابٌ"]),
        ("यह किताब है", "किताब", ["किताब"]),
        ("这是一本好书", "好书", ["好书"]),
        ("so dreadful", "ful", ["dreadful"]),
        ("<b>bold</b> a+b", "a+b", ["a+b"]),
    ],
)
def test_words_are_found_whole(text, word, marked):
    assert [run for run, is_marked in pieces(text, mark_words(text, [word])) if is_marked] == marked


@given(st.text(max_size=40))
def test_marking_loses_no_character_and_finds_every_word(text):
    words = split_words(text)
    runs = pieces(text, mark_words(text, words))
    assert "".join(run for run, _ in runs) == text
    assert sum(marked for _, marked in runs) == len(words)
