"""The names by which columns are known without an option, as `plain_name` spells them."""

TEXT_NAMES = ("text", "body", "message", "content")
HEADINGS = ("title", "subject", "headline", "summary")  # text only beside one of TEXT_NAMES
ROW_INDEXES = ("unnamed: 0", "index level ")  # prefixes of the names that pandas gives its index
PLAIN_LABELS = ("label", "labels", "label.name", "labels.name")

# A column with one of these names is a candidate for the label, even if its values never repeat.
ATTRIBUTE_LABELS = ("class", "category", "target")  # `type` and the like are as often attributes
LABEL_NAMES = (
    *("label", "labels", *ATTRIBUTE_LABELS, "intent", "sentiment", "topic", "tag", "language"),
    *("lang", "type", "y", "tags", "categories", "topics", "classes"),
)

# These only show that a row is a header.
USUAL_NAMES = {
    *(*LABEL_NAMES, *TEXT_NAMES, *HEADINGS, "id", "name", "description", "sentence", "review"),
    *("comment", "question", "answer", "query", "document", "tweet", "utterance", "abstract"),
    *("sequence", "input", "output", "note", "email", "date", "timestamp", "url", "amount"),
}

MISSING = frozenset(["", "?", "na", "n/a", "nan", "null"])  # values, in any letter case


def is_label_name(name: str) -> bool:
    """As `label`, `data.label` and `labels.name` are."""
    return not {"label", "labels"}.isdisjoint(name.split("."))
