"""Makes cffi quick to read the name of a C type, which otherwise takes much of the start-up.

For each new name, such as `"WGPULimits *"`, it parses a declaration of every type in the header.
"""

import copy
import re
from typing import Any


def parse_only_named_types(ffi: Any) -> None:
    """A cffi whose parser is arranged otherwise is left as it is."""
    parser: Any = getattr(ffi, "_parser", None)
    if not (hasattr(parser, "_declarations") and hasattr(parser, "parse_type")):
        return

    def parse_type(text: str) -> Any:
        named, narrowed = set(re.findall(r"\w+", text)), copy.copy(parser)
        # A key is the kind of a declaration and then its name.
        narrowed._declarations = {
            key: value for key, value in parser._declarations.items() if key.split()[-1] in named
        }
        return type(parser).parse_type(narrowed, text)

    parser.parse_type = parse_type
