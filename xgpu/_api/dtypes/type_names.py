"""The dtypes by name, and the names that are taken from NumPy because they involve no array."""

from math import e, inf, nan, pi

from numpy import (
    False_,
    ScalarType,
    True_,
    base_repr,
    binary_repr,
    character,
    complexfloating,
    dtype,
    dtypes,
    euler_gamma,
    exceptions,
    flexible,
    floating,
    generic,
    get_printoptions,
    geterr,
    inexact,
    integer,
    issubdtype,
    iterable,
    little_endian,
    mintypecode,
    number,
    printoptions,
    promote_types,
    set_printoptions,
    signedinteger,
    typecodes,
    typename,
    unsignedinteger,
)

from xgpu._api.dtypes.scalar_types import named

newaxis = None

bool = named("bool")
int8 = named("int8")
int16 = named("int16")
int32 = named("int32")
int64 = named("int64")
uint8 = named("uint8")
uint16 = named("uint16")
uint32 = named("uint32")
uint64 = named("uint64")
float16 = named("float16")
float32 = named("float32")
float64 = named("float64")
complex64 = named("complex64")
complex128 = named("complex128")

# What these stand for depends on the platform.
byte = named("byte")
ubyte = named("ubyte")
short = named("short")
ushort = named("ushort")
intc = named("intc")
uintc = named("uintc")
int_ = named("int_")
uint = named("uint")
intp = named("intp")
uintp = named("uintp")
long = named("long")
ulong = named("ulong")
longlong = named("longlong")
ulonglong = named("ulonglong")
single = named("single")
double = named("double")
csingle = named("csingle")
cdouble = named("cdouble")
bool_ = bool
half = float16

__all__ = [
    "False_",
    "ScalarType",
    "True_",
    "base_repr",
    "binary_repr",
    "bool",
    "bool_",
    "byte",
    "cdouble",
    "character",
    "complex64",
    "complex128",
    "complexfloating",
    "csingle",
    "double",
    "dtype",
    "dtypes",
    "e",
    "euler_gamma",
    "exceptions",
    "flexible",
    "float16",
    "float32",
    "float64",
    "floating",
    "generic",
    "get_printoptions",
    "geterr",
    "half",
    "inexact",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "intc",
    "integer",
    "intp",
    "issubdtype",
    "iterable",
    "little_endian",
    "long",
    "longlong",
    "mintypecode",
    "nan",
    "newaxis",
    "number",
    "pi",
    "printoptions",
    "promote_types",
    "set_printoptions",
    "short",
    "signedinteger",
    "single",
    "typecodes",
    "typename",
    "ubyte",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintc",
    "uintp",
    "ulong",
    "ulonglong",
    "unsignedinteger",
    "ushort",
]
