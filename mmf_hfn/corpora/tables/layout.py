"""Which columns of a table hold what, and how its file is read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from mmf_hfn.errors import UserError, one_of

ROLES = ("text", "images", "target", "label", "id")
_REPEATABLE = ("text", "images")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True)
class Layout:
    """A column is given by its name, or by its position from 1.

    Attributes:
        columns: each role's columns. With no `id`, a column called id is used, or else the row's number.
        image_folder: where photos' names start from, if not from the table's own folder.
        trained_on: the layout of a model's training table, whose separator and image folder are tried too.
    """

    columns: Mapping[str, tuple[str, ...]]
    no_header: bool = False
    separator: str | None = None
    image_folder: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"
    trained_on: "Layout | None" = None

    @classmethod
    def of(cls, columns: Mapping[str, Any], separator: Any = None, image_folder: Any = None, **options: Any) -> Self:
        """From settings as a caller or a config gives them. None is for a column or an option that is not used."""
        names = {one_of("column role", role, ROLES): _names(role, given) for role, given in columns.items()}
        if not names.get("text"):
            raise UserError("Name the table's text column, with --text.")
        used = {role: names[role] for role in ROLES if names.get(role)}
        options = {name: value for name, value in options.items() if value is not None}
        return cls(
            used, separator=_separator(separator), image_folder=image_folder and os.fspath(image_folder), **options
        )

    def for_prediction(self, columns: Mapping[str, Any], no_header: bool | None = None, **options: Any) -> Self:
        """This training table's layout, with a caller's changes. A column that is named implies a header."""
        named = any(not name.isdecimal() for role, given in columns.items() for name in _names(role, given))
        no_header = self.no_header and not named if no_header is None else no_header
        return self.of({**self.columns, **columns}, no_header=no_header, trained_on=self, **options)

    def without(self, *roles: str) -> Self:
        return replace(self, columns={role: names for role, names in self.columns.items() if role not in roles})

    def plain_columns(self) -> dict[str, str | list[str]]:
        return {role: names[0] if len(names) == 1 else list(names) for role, names in self.columns.items()}

    def remembered_options(self) -> dict[str, Any]:
        """Not the encoding: a wrong one would misread the next file, and nothing would show it."""
        return {"no_header": self.no_header, "separator": self.separator, "image_folder": self.image_folder}

    def photos_from(self, home: Path) -> Path:
        """The folder that photos' names start from, for a table in `home`."""
        if self.image_folder:
            given = Path(self.image_folder).expanduser()
            found = {Path(os.path.abspath(folder)) for folder in (home / given, given) if folder.is_dir()}
            if not found:
                raise UserError(f"--image-folder {given} is neither in the table's folder nor in the working folder.")
            if len({folder.resolve() for folder in found}) > 1:
                raise UserError(f"--image-folder {given} could be {' or '.join(map(str, found))}. Give its full path.")
            return min(found)
        if self.trained_on and self.trained_on.image_folder:
            earlier = Path(self.trained_on.image_folder)
            return next((folder for folder in (home / earlier.name, earlier) if folder.is_dir()), home)
        return home


def _names(role: str, given: Any) -> tuple[str, ...]:
    names = [] if given is None else [given] if isinstance(given, str | int) else given
    if not isinstance(names, Sequence) or not all(isinstance(name, str | int) for name in names):
        raise UserError(
            f"The {role} column must be a name, a position or a list of them, not a {type(given).__name__}."
        )
    if len(names) > 1 and role not in _REPEATABLE:
        raise UserError(f"There can be only one {role} column.")
    return tuple(f"{name}" for name in names)


def _separator(given: Any) -> str | None:
    separator = _SEPARATOR_NAMES.get(given, given)
    if separator is not None and not (isinstance(separator, str) and len(separator) == 1 and separator not in '"\r\n'):
        raise UserError(f"--separator must be one character, or the word tab, not {given!r}.")
    return separator
