"""The sweep's calls of NumPy's functions, by the dtypes that they run in.

A line or a semicolon ends a call, and `{a b}` makes one for each word. `operands.py` has the names.
"""

ELEMENTWISE = """
v {+ - * / < ==} {w 2}; x ** {y 2}; -v; abs(v); m + {r r[:,None] k.T}; o += w; o[b] = 0
np.where(b, v, {w 0}); np.select([b, v == w], [v, w], 0); np.choose(i % 2, [v, w])
np.{isclose allclose array_equal array_equiv}(v, w); np.{iscomplex isreal real_if_close}(v)
np.{round around}(v, 2); np.{real imag angle nan_to_num}(v); np.polyval(h[:8], v)
np.piecewise(v, [b], [0, 1]); np.astype(v, np.{float64 complex64})
"""
REAL_ELEMENTWISE = """
v {// %} w; np.clip(v, 0, 1); np.{isneginf isposinf fix i0 sinc}(v); np.ldexp(v, i % 8)
np.arccosh(1 + x); v.astype(np.{int32 float16}); np.interp(x, edges, edges)
np.unwrap(m, axis={0 1})
"""
CREATION = """
np.{array copy asarray asanyarray ascontiguousarray asarray_chkfinite require}(v)
np.asfortranarray(m); np.{asnumpy ext.gather}(v); r.tolist()[0]; v[3].item(); m.flatten()
np.{empty zeros ones}(n, dtype); np.full(n, 3, dtype); np.{empty zeros ones}_like(v)
np.full_like(v, 3); np.{eye identity tri}(side, dtype=dtype); np.{tril triu}(m); o.fill(1)
np.arange(n, dtype=dtype); np.{linspace logspace geomspace}(1, 2, n, dtype=dtype)
np.meshgrid(r, r); np.{diag diagflat}(r); np.{diag diagonal}(m); np.vander(r, 8)
"""
WITHOUT_OPERANDS = """
np.indices((side, side)); np.mgrid[:side, :side]; np.ix_(j, j)
np.fromfunction(np.add, (side, side))
np.{diag tril triu}_indices(side); np.{diag tril triu}_indices_from(B)
np.mask_indices(side, np.triu)
np.ravel_multi_index((J, J.T), (side, side)); np.unravel_index(p, (side, side))
np.{bartlett blackman hamming hanning}(n); np.kaiser(n, 5); np.fft.{fftfreq rfftfreq}(n)
np.packbits(b); np.unpackbits(u); u.mean((0, 1)); u.transpose(2, 0, 1).copy(); i {% // & >>} 7
np.{any all sum count_nonzero nonzero cumsum}(b); np.bincount({i p}); np.bincount(i, x)
np.{sort argsort unique}(i); np.unique(i, return_inverse=True); np.isin(p, p[::2])
np.setdiff1d(p, i)
"""
INDEXING = """
v[{p i b ::2}]; m[{j :,j B J,J.T}]; t[b[: len(t)]]; o[p] = v; o[b] = v[b]; O[{j 1:-1,1:-1}] = 1
np.take(v, p); np.take(m, j, {0 1}); np.take_along_axis(m, J, {0 1}); np.put(o, p, v)
np.put_along_axis(O, J, m, {0 1}); np.{compress extract}(b, v); np.{place putmask}(o, b, v)
np.copyto(o, v); np.fill_diagonal(O, 0); np.add.at(o, {p i}, v)
np.{nonzero flatnonzero argwhere}({v c})
"""
MANIPULATION = """
np.{concat concatenate stack}([m, k], axis={0 1}); np.{vstack hstack dstack row_stack}([m, k])
np.column_stack([v, w]); np.vstack(list(m[:512])); np.block([[m, k], [k, m]]); np.append(v, w)
np.{r_ c_}[v, w]; np.pad(m, 8); np.pad(c, 2, {'wrap' 'edge' 'reflect' 'mean'})
np.roll(m, 5, {0 1}); np.repeat(v, {3 i%3}); np.repeat(m, 2, {0 1}); np.tile(m, (2, 2))
np.resize(v, n + 5); np.delete(m, 3, {0 1}); np.insert(m, 3, r, {0 1}); np.trim_zeros(v)
np.{fliplr flipud flip rot90 transpose matrix_transpose}(m).copy(); np.fft.{fftshift ifftshift}(m)
np.{swapaxes moveaxis rollaxis}(c, 2, 0).copy(); np.permute_dims(c, (1, 2, 0)).copy()
np.{ravel squeeze unstack}(m); np.reshape(m.T, -1); np.expand_dims(m, 0); np.atleast_{1d 2d 3d}(v)
np.broadcast_to(r, m.shape); np.broadcast_arrays(m, r); np.{split array_split hsplit vsplit}(m, 4)
np.dsplit(c, [2]); np.lib.stride_tricks.sliding_window_view(v, 8).sum(1)
np.lib.stride_tricks.as_strided(v, (n // 4,), (2 * v.itemsize,)).copy()
np.apply_along_axis(np.sum, 1, m[:8]); np.apply_over_axes(np.sum, c, [0, 2])
"""
REDUCTIONS = """
np.{sum prod mean std var any all count_nonzero average}({v m,0 m,1}); np.{sum mean}({t,0 t,1 c,1})
np.nan{sum prod mean std var cumsum cumprod}({v m,0 m,1}); np.average(v, weights=x); np.trace(m)
np.{cumsum cumprod}({v m,0 m,1 t,1}); np.cumulative_{sum prod}(m, axis={0 1})
np.{diff gradient trapezoid}({v m,axis=0 m,axis=1}); np.gradient(m); np.ediff1d(v)
np.{cov corrcoef}({m t.T}); np.add.{reduce accumulate}(m, {0 1}); np.add.reduceat(v, starts)
np.multiply.outer(r, r); np.{convolve correlate}(v, {h r})
"""
ORDERING = """
np.{max min argmax argmin ptp minmax}({v m,0 m,1}); np.{amax amin}(v); np.{max argmax}(t, {0 1})
np.nan{max min argmax argmin}({v m,0 m,1}); np.{median nanmedian}({v m,0 m,1 t,1})
np.{percentile quantile nanpercentile nanquantile}({v,0.3 m,0.3,0 m,0.3,1})
np.{sort argsort}({v m,0 m,1 t,1}); np.{partition argpartition}({v,5 m,5,0 m,5,1})
np.sort_complex(v)
np.top_k({v m}, 5); np.lexsort(np.stack([v, w])); np.searchsorted({s edges}, v)
np.digitize(v, edges)
np.unique{_all _counts _inverse _values}(v); np.unique({v t,axis=0}); np.{isin in1d}(v, {w h})
np.{intersect1d setdiff1d setxor1d union1d}(v, w); np.{histogram histogram_bin_edges}(v, {64 edges})
np.histogram2d(v, w, 32); np.histogramdd(t[:, :3], 8)
"""
PRODUCTS = """
m @ {k k.T r}; {r m[:8]} @ k; t @ t[:16]; t.T @ t; g @ g; np.{matmul dot inner tensordot}(m, k)
np.{dot vdot inner vecdot}(v, w); np.vecdot(m, k, axis={0 1}); np.matvec(m, r); np.vecmat(r, m)
np.outer(r, r); np.cross(t[:, :3], t[:, 3:6]); np.kron(q, H[:4, :4]); np.einsum('ii->i', m).copy()
np.einsum({'ij,jk' 'ij,ij->i'}, m, k); np.einsum('bij,bjk,bkl->bil', g, g, g)
np.linalg.{matmul tensordot vecdot}(m, k); np.linalg.outer(r, r); np.linalg.multi_dot([m, k, r])
np.linalg.cross(t[:, :3], t[:, 3:6]); np.linalg.{diagonal trace matrix_transpose}(g)
np.linalg.matrix_power({q g}, 8); np.ext.axpy(2, v, w); np.ext.conj_transpose(m)
"""
FACTORISATIONS = """
np.linalg.{cholesky det slogdet inv pinv qr svd svdvals eigh eigvalsh cond matrix_rank}({q g})
np.linalg.{eig eigvals}({q[:32,:32] g}); np.linalg.qr(t); np.linalg.svd(t, False)
np.linalg.lstsq(t, t[:, 0])
np.linalg.solve({q,q[0] q,q g,g}); np.linalg.tensorinv(q, 1); np.linalg.tensorsolve(q, q[0])
np.linalg.{norm vector_norm}({v m,axis=0 m,axis=1}); np.linalg.matrix_norm({m g})
np.ext.pagefun('mtimes', g.T, g.T)
"""
TRANSFORMS = """
np.fft.{fft ifft irfft hfft}({v m,axis=0 m,axis=1}); np.fft.fft({v[1:] m[:,1:] t,axis=0})
np.fft.{fft2 ifft2 irfft2}(m); np.fft.{fftn ifftn irfftn}(c)
"""
REAL_FLOATING = """
np.fft.{rfft ihfft}({v m,axis=0 m,axis=1}); np.fft.rfft2(m); np.fft.rfftn(c)
np.polyfit(v, w, 3); np.{poly roots polyder polyint}(h); np.poly{add sub mul}(r, h)
np.polydiv(h, h[:4]); np.polynomial.polynomial.poly{companion fromroots}(h)
np.polynomial.polynomial.polyval{(v,h) fromroots(v,h) 2d(v,w,H) nd((v,w),H) 3d(v,w,x,c[:2,:2,:2])}
np.polynomial.polynomial.polyvander(v, 3); np.polynomial.polyutils.trim{coef seq}(v)
np.polynomial.polyutils.as_series([v, w]); np.ext.conv.conv2d(images, filters)
np.ext.conv.im2col2d(images, 3); np.ext.conv.col2im2d(columns, images.shape, 3)
np.ext.conv.conv_act_grad(c, c, 'relu'); np.ext.conv.conv_bias_act(m, r, 4, 'relu')
"""
DRAWS = """
{np.random rng}.{random standard_normal standard_exponential standard_cauchy}(n)
{np.random rng}.{normal uniform laplace logistic gumbel lognormal exponential rayleigh}(size=n)
{np.random rng}.{chisquare pareto poisson power standard_gamma standard_t weibull zipf}(4.0, n)
{np.random rng}.{beta f gamma noncentral_chisquare vonmises wald}(2.0, 3.0, n)
{np.random rng}.{binomial negative_binomial}(20, 0.3, n)
{np.random rng}.{geometric logseries}(0.3, n)
{np.random rng}.{hypergeometric noncentral_f triangular}(5, 7, 9, n); {np.random rng}.bytes(n)
{np.random rng}.multinomial(20, shares, n // 10); {np.random rng}.dirichlet(shares, n // 10)
{np.random rng}.multivariate_normal(q[0], q, side)
rng.multivariate_hypergeometric([5, 7], 9, n // 2)
{np.random rng}.choice({10,n 10,n,p=shares n,side,False}); {np.random rng}.permutation({n m})
{np.random rng}.shuffle(o); rng.permuted(m, axis={0 1}); rng.integers(0, 10, n)
np.random.{rand randn random_sample ranf sample}(n); np.random.{randint random_integers}(1, 10, n)
rng.{random standard_normal}(n, dtype=np.float32)
"""

CALLS = {
    "float32 float64 float16 int64 complex64": ELEMENTWISE + REDUCTIONS + PRODUCTS,
    "float32 float64 int32 int64 uint8": REAL_ELEMENTWISE + ORDERING,
    "float32 float64 uint8": CREATION + INDEXING + MANIPULATION,
    "float32 float64 complex64": FACTORISATIONS,
    "complex64 complex128 float32": TRANSFORMS,
    "float32 float64": REAL_FLOATING,
    "float32": WITHOUT_OPERANDS + DRAWS,
}
