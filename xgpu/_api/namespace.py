"""The functions of `xgpu`: those in a module's `__all__`, and those imported as themselves."""

from numpy import index_exp as index_exp
from numpy import ndindex as ndindex
from numpy import s_ as s_

from xgpu._api.arithmetic.comparisons import *
from xgpu._api.arithmetic.elementwise import *
from xgpu._api.arithmetic.error_state import errstate as errstate
from xgpu._api.arithmetic.error_state import seterr as seterr
from xgpu._api.arithmetic.formulas import *
from xgpu._api.arithmetic.ufuncs import ufunc as ufunc
from xgpu._api.creation.constructors import *
from xgpu._api.creation.from_data import asarray as asarray
from xgpu._api.creation.from_data import from_dlpack as from_dlpack
from xgpu._api.creation.from_shape import *
from xgpu._api.creation.matrices import *
from xgpu._api.creation.ranges import *
from xgpu._api.dtypes.attributes import *
from xgpu._api.dtypes.data_types import *
from xgpu._api.indexing.advanced import *
from xgpu._api.indexing.choosing import *
from xgpu._api.indexing.coordinates import *
from xgpu._api.indexing.diagonals import *
from xgpu._api.indexing.flat import flatiter as flatiter
from xgpu._api.indexing.index_tricks import *
from xgpu._api.indexing.writing import *
from xgpu._api.io.files import *
from xgpu._api.io.printing import *
from xgpu._api.linalg.blas import inner as inner
from xgpu._api.linalg.blas import vdot as vdot
from xgpu._api.linalg.dot_products import *
from xgpu._api.linalg.einsum import einsum as einsum
from xgpu._api.linalg.einsum import einsum_path as einsum_path
from xgpu._api.linalg.products import *
from xgpu._api.manipulation.applying import *
from xgpu._api.manipulation.bits import packbits as packbits
from xgpu._api.manipulation.bits import unpackbits as unpackbits
from xgpu._api.manipulation.concatenation import concat as concat
from xgpu._api.manipulation.concatenation import stack as stack
from xgpu._api.manipulation.joining import *
from xgpu._api.manipulation.padding import pad as pad
from xgpu._api.manipulation.rearranging import *
from xgpu._api.manipulation.reshaping import *
from xgpu._api.manipulation.resizing import *
from xgpu._api.manipulation.splitting import *
from xgpu._api.manipulation.strides import may_share_memory as may_share_memory
from xgpu._api.manipulation.strides import shares_memory as shares_memory
from xgpu._api.ordering.searching import *
from xgpu._api.ordering.set_operations import *
from xgpu._api.ordering.sets import *
from xgpu._api.ordering.sorting import *
from xgpu._api.polynomials.fitting import polyfit as polyfit
from xgpu._api.polynomials.fitting import vander as vander
from xgpu._api.polynomials.poly1d import poly1d as poly1d
from xgpu._api.polynomials.poly_functions import *
from xgpu._api.signal.filtering import convolve as convolve
from xgpu._api.signal.filtering import correlate as correlate
from xgpu._api.signal.interpolation import interp as interp
from xgpu._api.signal.windows import *
from xgpu._api.statistics.averages import *
from xgpu._api.statistics.counting import bincount as bincount
from xgpu._api.statistics.counting import repeat as repeat
from xgpu._api.statistics.cumulative import *
from xgpu._api.statistics.differences import *
from xgpu._api.statistics.histograms import *
from xgpu._api.statistics.nan_reductions import *
from xgpu._api.statistics.quantiles import *
from xgpu._api.statistics.reductions import *
