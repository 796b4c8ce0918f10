"""Records from a table of attributes. An item is a row's attributes, with tabs between them."""

from ncdcli.core.errors import DataError
from ncdcli.core.records import TableShape, find_column
from ncdcli.readers.tables.columns import Columns, Roles, is_blank
from ncdcli.readers.tables.rows import Row, Rows

# The other names of labels, such as `type` and `language`, are as often those of attributes.
_LABEL_NAMES = ("label", "labels", "class", "category", "target")


def _own_roles(columns: Columns) -> Roles:
    layout = columns.layout
    used = [at for at in range(columns.width) if columns.name(at) or any(columns.values(at))]
    identity = find_column(layout.id or "id", columns.names, columns.width)
    ignored = [columns.require("--ignore", name) for name in layout.ignore]
    free = [at for at in used if at not in (identity, columns.group(), *ignored)]
    label = None
    if layout.label:
        label = columns.require("--label", layout.label)
    elif layout.labelled:
        named = [at for at in free if columns.name(at) in _LABEL_NAMES]
        label = columns.only_label(named or free[-1:] or [0])
    return Roles(identity, label, [at for at in free if at != label], columns.group())


def _roles_by_name(columns: Columns, training: TableShape) -> Roles:
    def place(at: int) -> int:
        return columns.require("the table", training.header[at])

    needs_label = columns.layout.labelled and training.label is not None
    label = place(training.label or 0) if needs_label else None
    return Roles(columns.id(), label, list(map(place, training.attributes)))


def _roles_by_position(columns: Columns, training: TableShape) -> Roles:
    """The columns are training's: all of them, or all but the label, or just the attributes."""
    everything = list(range(training.width))
    forms = [everything]
    if not columns.layout.labelled:
        forms += [[at for at in everything if at != training.label], training.attributes]
    form = next((form for form in forms if len(form) == columns.width), None)
    if form is None:
        raise DataError(
            f"{columns.where}: {columns.width} cells, where the training table has "
            f"{training.width}; give the same columns"
        )
    identity = form.index(training.id) if training.id in form else None
    return Roles(
        id=columns.id() if columns.layout.id else identity,
        label=form.index(training.label) if training.label in form else None,
        text=list(map(form.index, training.attributes)),
    )


class Attributes:
    """Takes the attributes from each row of one file."""

    def __init__(self, name: str, columns: Columns) -> None:
        self.name = name
        self.columns = columns
        training = columns.layout.shape
        if training is None:
            self.roles = _own_roles(columns)
        elif training.header and columns.header:
            self.roles = _roles_by_name(columns, training)
        else:
            self.roles = _roles_by_position(columns, training)
        if not self.roles.text:
            raise DataError(f"{columns.where}: no column is left to compare")
        self.shape = TableShape(
            header=columns.header,
            width=columns.width,
            id=self.roles.id,
            label=self.roles.label,
            attributes=self.roles.text,
        )

    def describe(self) -> str:
        return self.columns.describe(self.roles, "attributes")

    def _item(self, line: int, row: Row) -> bytes:
        if is_blank(row):
            return b""
        width, attributes = self.shape.width, self.shape.attributes
        if len(row) <= max(attributes) or not is_blank(row[width:]):
            raise DataError(
                f"{self.name}:{line}: {len(row)} cells where other rows have {width}; "
                "write ? for a missing value, and quote a cell that holds the delimiter"
            )
        return b"\t".join([row[at].strip().replace(b"\t", b" ") or b"?" for at in attributes])

    def items(self, rows: Rows) -> list[bytes]:
        """Whole columns are joined at once, unless some row needs the care of `_item`."""
        attributes = self.shape.attributes
        if len(attributes) > 1 and rows.width == self.shape.width:
            items = list(map(b"\t".join, zip(*map(rows.column, attributes), strict=True)))
            has_no_other_tabs = b"".join(items).count(b"\t") == len(items) * (len(attributes) - 1)
            if has_no_other_tabs and all(map(bytes.strip, items)):
                return items
        return list(map(self._item, rows.lines, rows.cells))
