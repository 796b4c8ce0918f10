"""The built-in model of languages."""

import random
from itertools import groupby

import numpy as np
import pytest

import ncdcli
from ncdcli.classifiers.languages import words
from ncdcli.storage import models

SENTENCES = {
    "en": "The children walked home from school through the heavy rain.",
    "de": "Die Kinder gingen nach der Schule durch den Regen nach Hause.",
    "fr": "Les enfants sont rentrés de l'école sous une forte pluie.",
    "es": "Los niños volvieron a casa desde la escuela bajo la lluvia.",
    "ru": "Дети шли домой из школы под сильным дождём.",
    "ja": "子どもたちは雨の中を学校から歩いて帰りました。",
    "zh": "孩子们冒着大雨从学校走回家。",
}


@pytest.fixture(scope="module")
def languages():
    return ncdcli.load("languages")


def test_the_command(ncd):
    job, text = ("classify", "--model", "languages"), "\n".join(SENTENCES.values())
    result = ncd(*job, input=text)
    assert result.column(0) == list(SENTENCES) and min(map(float, result.column(1))) > 0.7
    narrowed = ncd(*job, "--only", "en,de", "--top", 5, input=text)
    assert narrowed.column(0)[:2] == ["en", "de"]
    assert all({row[0], row[2]} == {"en", "de"} and len(row) == 5 for row in narrowed.rows)
    assert "'xx'" in ncd.fails(*job, "--only", "en,xx", status=2)
    assert models.BUILT_IN["languages"].stat().st_size <= 15_000_000


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("en", "goodbye"),
        ("it", "grazie"),
        ("fr", "pourquoi"),
        ("de", "Lies das mal: https://example.org/the-best-things-to-do-this-weekend"),
        ("es", "Muchas gracias @the_morning_show #followfriday"),
        ("pt", "Escreva para help.with.your.order@example.org amanhã"),
        ("zh", "我们用Python写了一个script"),
        ("zh", "這家餐廳的菜很好吃"),
        ("ja", "新しいlaptopを買いました"),
        ("ru", "Я купил новый MacBook Pro"),
        ("sr", "Ovde je uvek lepo vreme, pa deca celo leto provode na reci."),
        ("sr", "Овде је увек лепо време, па деца цело лето проводе на реци."),
        ("", "2024-05-06 12:30"),
        ("", ";-) :P !!!"),
        ("", "https://example.org/about"),
    ],
)
def test_only_the_prose_decides(languages, label, text):
    assert languages.predict([text])[0].label == label


def test_gibberish_has_little_confidence_and_words_explain(languages):
    noise, german = languages.predict(["xqzv kjwq zzxk qwpf", SENTENCES["de"]], explain=True)
    assert noise.confidence < 0.2
    bases, kana, binary = languages.predict(
        ["GATTACA" * 9, "ありがとう", random.Random(0).randbytes(999)]
    )
    assert bases.confidence == 0 and kana.confidence > 0.9 and binary.label == ""
    assert german.phrases and all(word in SENTENCES["de"] for word in german.phrases)


@pytest.mark.kernels
def test_words_are_runs_of_one_script(languages):
    rng = random.Random(0)
    scripts = dict.fromkeys("abCé", "latin") | dict.fromkeys("яЖ", "cyrillic")
    texts = ["".join(rng.choices([*scripts, *"漢字 1-"], k=rng.randrange(12))) for _ in range(300)]
    expected = [
        (row, word)
        for row, text in enumerate(texts)
        for script, run in groupby(text, scripts.get)
        for word in (["".join(run)] if script else filter(str.isalpha, run))
    ]
    cut, rows = languages.predictor.model.alphabet.cut(texts)
    found = ["\n".join(texts)[start:end] for start, end in cut.spans]
    assert list(zip(rows, found, strict=True)) == expected
    assert len(set(cut.keys)) == len({word.lower() for word in found})


@pytest.mark.kernels
def test_a_text_saves_the_sum_of_what_its_words_save(languages):
    model, text = languages.predictor.model, "the children gingen nach hause avec nous"
    whole = model.score([text.encode()]).by_class[0] - model.priors
    parts = model.score(text.encode().split()).by_class - model.priors
    latin = model.scripts[model.alphabet.cut([words.standard(text)])[0].scripts[0]].languages
    np.testing.assert_allclose(whole[latin], parts.sum(axis=0)[latin])
