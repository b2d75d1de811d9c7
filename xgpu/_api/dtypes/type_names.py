"""The dtypes by name, and the names that are taken from NumPy because they involve no array."""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from numpy import False_ as False_
from numpy import ScalarType as ScalarType
from numpy import True_ as True_
from numpy import base_repr as base_repr
from numpy import binary_repr as binary_repr
from numpy import character as character
from numpy import complexfloating as complexfloating
from numpy import dtype as dtype
from numpy import dtypes as dtypes
from numpy import euler_gamma as euler_gamma
from numpy import exceptions as exceptions
from numpy import flexible as flexible
from numpy import floating as floating
from numpy import generic as generic
from numpy import get_printoptions as get_printoptions
from numpy import geterr as geterr
from numpy import inexact as inexact
from numpy import integer as integer
from numpy import issubdtype as issubdtype
from numpy import iterable as iterable
from numpy import little_endian as little_endian
from numpy import mintypecode as mintypecode
from numpy import number as number
from numpy import printoptions as printoptions
from numpy import promote_types as promote_types
from numpy import set_printoptions as set_printoptions
from numpy import signedinteger as signedinteger
from numpy import typecodes as typecodes
from numpy import typename as typename
from numpy import unsignedinteger as unsignedinteger

from xgpu._api.dtypes.scalar_types import named as _named

newaxis = None

bool = _named("bool")
int8 = _named("int8")
int16 = _named("int16")
int32 = _named("int32")
int64 = _named("int64")
uint8 = _named("uint8")
uint16 = _named("uint16")
uint32 = _named("uint32")
uint64 = _named("uint64")
float16 = _named("float16")
float32 = _named("float32")
float64 = _named("float64")
complex64 = _named("complex64")
complex128 = _named("complex128")

# What these stand for depends on the platform.
byte = _named("byte")
ubyte = _named("ubyte")
short = _named("short")
ushort = _named("ushort")
intc = _named("intc")
uintc = _named("uintc")
int_ = _named("int_")
uint = _named("uint")
intp = _named("intp")
uintp = _named("uintp")
long = _named("long")
ulong = _named("ulong")
longlong = _named("longlong")
ulonglong = _named("ulonglong")
single = _named("single")
double = _named("double")
csingle = _named("csingle")
cdouble = _named("cdouble")
bool_ = bool
half = float16
