"""A table in memory, saved as a file that a run can read and repeat."""

import io
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from PIL import Image, ImageOps

from mmf_hfn.corpora.post import Embedded, Link
from mmf_hfn.corpora.tables.cells import as_text, is_filled, name_key
from mmf_hfn.corpora.tables.image_cells import as_images
from mmf_hfn.corpora.tables.labels import typed_labels
from mmf_hfn.corpora.tables.table import Table
from mmf_hfn.utils.files import atomic, content_key


def save_table(table: Table, folder: Path, more: Mapping[str, list[str | None]] = MappingProxyType({})) -> Path:
    """A Parquet file with the same columns, of which only those in use are filled.

    Any `more` columns follow, and take their names from those that had them.
    """
    import pyarrow
    from pyarrow import parquet

    count = sum(1 for _ in table)  # finds any bad cell, and the labels' type
    photos = pyarrow.list_(pyarrow.struct({"bytes": pyarrow.large_binary(), "path": pyarrow.string()}))
    columns = [pyarrow.nulls(count)] * len(table.column_names)
    for role, places in table.places.items():
        for place in places:
            cells = table.column(place)
            if role == "images":
                stored = [[_stored(image) for image in as_images(cell, table.image_folder)] for cell in cells]
                columns[place] = pyarrow.array(stored, photos)
            elif role == "label" and table.label_type != "text":
                labels = [
                    typed_labels([as_text(cell)], table.label_type)[0] if is_filled(cell) else None for cell in cells
                ]
                columns[place] = pyarrow.array(labels)
            else:
                texts = [as_text(cell).encode(errors="ignore") for cell in cells]  # drops the halves of emoji
                columns[place] = pyarrow.array(texts, pyarrow.large_string())
    columns += [pyarrow.array(cells, pyarrow.string()) for cells in more.values()]
    names = [*("" if name_key(name) in map(name_key, more) else name for name in table.column_names), *more]
    parquet.write_table(pyarrow.Table.from_arrays(columns, names), content := io.BytesIO())
    file = folder.absolute() / f"{content_key(content.getvalue()).hex()}.parquet"
    with atomic(file) as draft:
        draft.write_bytes(content.getbuffer())
    return file


def _stored(image: Any) -> dict[str, Any]:
    if isinstance(image, Image.Image):
        ImageOps.exif_transpose(image).save(content := io.BytesIO(), "TIFF", compression="tiff_lzw")  # keeps any mode
        return {"bytes": content.getvalue()}
    if isinstance(image, Embedded):
        return {"bytes": image.content}
    return {"path": image.url if isinstance(image, Link) else image.as_posix()}
