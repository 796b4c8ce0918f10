"""`template` as a compressor."""

from collections.abc import Sequence

from ncdcli.compressors.phrase.compressor import Phrase
from ncdcli.compressors.phrase.references import Rewrite
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.compressors.template.templates import Templates
from ncdcli.core.items import Item
from ncdcli.parallel.workers import Workers


class TemplateCompressor(Phrase):
    def rewritten(self, items: Sequence[Item], workers: Workers) -> tuple[Sequence[Item], Rewrite]:
        templates = Templates(items, workers)
        return templates.own_texts, templates.texts

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        return Scheme(words=2, folded=False)
