"""The studies that there are. This imports none of them, so that the command's help stays quick."""

from typing import Literal, get_args

Name = Literal["doppler", "ranging"]
NAMES: tuple[str, ...] = get_args(Name)
