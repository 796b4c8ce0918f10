"""Records from a table of attributes. An item is a row's attributes, with tabs between them."""

from ncdcli.errors import DataError
from ncdcli.records.batch import Shape
from ncdcli.records.columns import LABEL_NAMES, Columns, Roles, find, is_blank
from ncdcli.records.rows import Row, Rows


class Attributes:
    """Takes the id, label and attributes from each row of one file."""

    def __init__(self, name: str, columns: Columns) -> None:
        self.name, self.columns, self.width = name, columns, columns.width
        shape = columns.layout.shape
        self.roles = Roles(*(self._like(shape) if shape else self._own()))
        if not self.roles.text:
            raise DataError(f"{columns.where}: no column is left to compare")
        self.shape = Shape(columns.header, self.width, *self.roles)

    def describe(self) -> str:
        return self.columns.describe(self.roles, "attributes")

    def _own(self) -> tuple[int | None, int | None, list[int]]:
        columns, layout = self.columns, self.columns.layout
        used = [
            at
            for at in range(self.width)
            if any(columns.values(at)) or any(columns.header[at:][:1])
        ]
        identity = find(layout.id or "id", columns.names, self.width)
        ignored = [columns.require("--ignore", name) for name in layout.ignore]
        label = columns.require("--label", layout.label) if layout.label else None
        if label is None and layout.labelled:
            free = [at for at in used if at != identity and at not in ignored]
            exact = [
                at for name in LABEL_NAMES[:4] for at in free if columns.names[at:][:1] == [name]
            ]
            label = columns.only_label(exact or free[-1:] or [0])
        return identity, label, [at for at in used if at not in (identity, label, *ignored)]

    def _like(self, shape: Shape) -> tuple[int | None, int | None, list[int]]:
        """The columns of training's table: by name, or in its order with or without the label."""
        columns, layout = self.columns, self.columns.layout
        if shape.header and columns.header:
            wanted = [shape.label] * (layout.labelled and shape.label is not None) + shape.kept
            places = [columns.require("the table", shape.header[at or 0]) for at in wanted]
            return columns.id(), places[0] if layout.labelled else None, places[-len(shape.kept) :]
        whole = list(range(shape.width))
        forms = [whole, [at for at in whole if at != shape.label], shape.kept]
        form = next((f for f in forms[: 1 if layout.labelled else 3] if len(f) == self.width), None)
        if form is None:
            raise DataError(
                f"{columns.where}: {self.width} cells, where the training table has "
                f"{shape.width}; give the same columns"
            )
        identity = form.index(shape.id) if shape.id in form else None
        label = form.index(shape.label) if shape.label in form else None
        return columns.id() if layout.id else identity, label, list(map(form.index, shape.kept))

    def _item(self, line: int, row: Row) -> bytes:
        if is_blank(row):
            return b""
        if len(row) <= max(self.shape.kept) or not is_blank(row[self.width :]):
            raise DataError(
                f"{self.name}:{line}: {len(row)} cells where other rows have {self.width}; "
                "write ? for a missing value, and quote a cell that holds the delimiter"
            )
        return b"\t".join([row[at].strip().replace(b"\t", b" ") or b"?" for at in self.shape.kept])

    def items(self, rows: Rows) -> list[bytes]:
        kept = self.shape.kept
        if len(kept) > 1 and rows.width == self.width:
            items = list(map(b"\t".join, zip(*map(rows.column, kept), strict=True)))
            if b"".join(items).count(b"\t") == len(items) * (len(kept) - 1) and all(
                map(bytes.strip, items)
            ):
                return items
        return list(map(self._item, rows.lines, rows.cells))
