"""What some adapters need of a kernel that holds users' modules."""

import re
from functools import lru_cache
from itertools import pairwise

from xgpu._compiler.user.effort import LOOPS
from xgpu._compiler.user.module import Module
from xgpu._compiler.user.operations import ELEMENTARY
from xgpu._runtime.adapters import DeviceInfo

_ALIAS = re.compile(r"^alias (\w+) *= *([^;]+);", re.MULTILINE)
_KNOWN_BUILTINS = (
    "abs all any arrayLength atomicAdd atomicLoad atomicMax atomicMin atomicStore ceil clamp dot "
    "floor fma fract max min mix round select sign sqrt step trunc"
)
_UNKNOWN_WORD = re.compile(r"ptr|workgroup|const_assert|mat\dx\d\w?|0[xX].*[.pP].*")
_BEFORE_BRACKET = re.compile(
    rf"\W+|if|while|for|switch|return|builtin|bool|[fiu](32|64)|vec[234][fiu]?|"
    rf"(u?int|float|complex)\d+|{'|'.join([*_KNOWN_BUILTINS.split(), *ELEMENTARY])}"
)


def for_backend(source: str, info: DeviceInfo) -> str:
    """On Direct3D 12, naga defines a helper twice for a type that has two names.

    A user may spell out a type that the library has an alias for, so every one is spelt out.
    """
    aliases = dict(_ALIAS.findall(source))

    def spelt(text: str) -> str:
        return names.sub(lambda found: spelt(aliases[found[0]]), text)

    if info.backend != "D3D12" or not aliases:
        return source
    names = re.compile(rf"(?<![\w.])(?:{'|'.join(aliases)})\b(?! *:)")
    return spelt(_ALIAS.sub("", source))


@lru_cache(maxsize=256)
def is_interpretable(module: Module, info: DeviceInfo) -> bool:
    """Whether it has only the WGSL that xgpu's own kernels do, and so may become bytecode.

    The interpreter checks no index into a thread's own variables. Each of its instructions is a
    turn of a loop, of which lavapipe allows few; and there it stops at the first barrier of a
    workgroup of four threads.
    """
    memory = {x.name.text for x in module.storage}
    declared = {x.name.text for x in module.declarations}
    tokens = [token for token in module.tokens if token.line]
    for last, token in pairwise(tokens):
        is_known = last.is_tight or last.text in declared or _BEFORE_BRACKET.fullmatch(last.text)
        if (
            (token.text == "(" and not is_known)
            or (token.text == "[" and last.text not in memory)
            or (token.text in LOOPS and info.kind == "software")
            or _UNKNOWN_WORD.fullmatch(token.text)
        ):
            return False
    return True
