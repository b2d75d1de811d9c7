"""The sweep's calls of SciPy's functions, written as those of `numpy_calls.py` are."""

FFT = """
sp.fft.{fft ifft rfft irfft hfft ihfft dct idct dst idst}(m, axis={0 1})
sp.fft.{fft ifft rfft irfft hfft ihfft}{2(m) n(c)}; sp.fft.{dctn idctn dstn idstn}(m)
sp.fft.{fftshift ifftshift}(m); sp.fft.{fftfreq rfftfreq}(n)
"""
LINALG = """
sp.linalg.{cho_factor cholesky det eigh eigvalsh expm inv lu lu_factor norm null_space}(q)
sp.linalg.{orth pinv pinvh polar qr svd svdvals bandwidth}(q); sp.linalg.{eig eigvals}(q[:32, :32])
sp.linalg.{solve solve_triangular lstsq}(q, q[0]); sp.linalg.lu_solve(lu, q)
sp.linalg.cho_solve(cho, q); sp.linalg.solve_banded((1, 1), bands, v)
sp.linalg.solveh_banded(bands[:2], v); sp.linalg.solve_circulant(v, w); sp.linalg.block_diag(q, q)
sp.linalg.{circulant companion fiedler hankel toeplitz}(r); sp.linalg.convolution_matrix(h, side)
sp.linalg.diagsvd(r, side, side); sp.linalg.khatri_rao(q[:16], q); sp.linalg.leslie(r, r[1:])
"""
FILTERS = """
sp.ndimage.{convolve correlate}(m, H); sp.ndimage.{convolve1d correlate1d}(m, h, {0 1})
sp.ndimage.{gaussian uniform maximum minimum spline}_filter1d(m, 3, {0 1})
sp.ndimage.{gaussian uniform maximum minimum median spline}_filter({m c}, 3)
sp.ndimage.{percentile rank}_filter(m, 7, 5); sp.ndimage.gaussian_{gradient_magnitude laplace}(m, 2)
sp.ndimage.{laplace prewitt sobel}(m)
sp.ndimage.generic_{gradient_magnitude laplace}(m, sp.ndimage.sobel)
sp.ndimage.grey_{closing dilation erosion opening}(m, 5); sp.ndimage.{black white}_tophat(m, 5)
sp.ndimage.morphological_{gradient laplace}(m, 5); sp.ndimage.affine_transform(m, H[:2, :2])
sp.ndimage.{rotate shift zoom}(m, 1.5, order={1 3})
sp.ndimage.map_coordinates(m, places, order={1 3})
sp.ndimage.{sum sum_labels mean variance standard_deviation median}(m, labels, regions)
sp.ndimage.{minimum maximum extrema center_of_mass}(m, labels, regions)
sp.ndimage.{minimum maximum}_position(m, labels, regions); sp.ndimage.histogram(m, 0, 1, 16)
"""
MASKS = """
sp.ndimage.binary_{closing dilation erosion fill_holes hit_or_miss opening}(B)
sp.ndimage.binary_propagation(B, mask=B.T); sp.ndimage.distance_transform_{bf cdt edt}(B)
sp.ndimage.label(B); sp.ndimage.{find_objects value_indices}(J)
"""
SIGNAL = """
sp.signal.{convolve correlate fftconvolve oaconvolve}({v,h v,r m,H})
sp.signal.{convolve2d correlate2d}(m, H)
sp.signal.{welch stft spectrogram}(v, nperseg=64); sp.signal.{coherence csd}(v, w, nperseg=64)
sp.signal.istft(spectra); sp.signal.{periodogram hilbert detrend}({v m,axis=0 m,axis=1})
sp.signal.{lfilter filtfilt}(sos[0, :3], sos[0, 3:], {v m,0 m,1})
sp.signal.{sosfilt sosfiltfilt}(sos, {v m,0 m,1})
sp.signal.decimate(v, 4); sp.signal.resample(v, n // 2); sp.signal.resample_poly(v, 3, 2)
sp.signal.upfirdn(h, v, 3, 2); sp.signal.savgol_filter(v, 11, 3)
sp.signal.{medfilt medfilt2d wiener}(m)
sp.signal.find_peaks(v); sp.signal.peak_{prominences widths}(v, peaks, wlen=64)
sp.signal.{gausspulse sawtooth square}(s); sp.signal.chirp(s, 1, 2, 3)
sp.signal.sweep_poly(s, [1, 2])
sp.ndimage.fourier_{ellipsoid gaussian shift uniform}(m, 3)
"""
SPECIAL = """
sp.special.{log_softmax logsumexp softmax}({v m,0 m,1}); sp.special.polygamma(2, x)
sp.special.zeta(1 + x, y)
"""
SPATIAL = """
sp.spatial.distance.cdist(cloud, cloud, {'euclidean' 'cosine' 'cityblock'})
sp.spatial.distance.pdist(cloud); sp.spatial.distance.squareform(m, checks=False)
sp.spatial.distance_matrix(cloud, cloud); sp.spatial.minkowski_distance(m, k)
sp.spatial.KDTree(points).data; tree.query(points, {1 8})
tree.query_pairs(near, output_type='ndarray')
tree.query_ball_point(points, near, return_length=True); tree.count_neighbors(tree, near)
sp.interpolate.interpn((knots, knots), m, points, {'linear' 'nearest'})
sp.interpolate.{CubicSpline make_interp_spline}(knots, {r m}).c
sp.interpolate.{Pchip Akima1D}Interpolator(knots, {r m}).c
sp.interpolate.CubicHermiteSpline(knots, m, k).c; {cubic spline}(x)
{cubic spline}.{derivative antiderivative}().c; {cubic spline}.integrate(0.1, 0.9)
"""
SPARSE = """
sp.sparse.{coo csr csc}_matrix((v, (J.ravel(), J.T.ravel())), shape=(side, side))
sp.sparse.csr_matrix(m); sp.sparse.{eye identity eye_array}(n); sp.sparse.{diags diags_array}(v)
sp.sparse.spdiags(t.T[:3], [-1, 0, 1], n // 16, n // 16); sp.sparse.{rand random}(n, n, 1 / n)
sp.sparse.random_array((n, n), density=1 / n); sp.sparse.{hstack vstack block_diag}([S, S])
sp.sparse.{bmat block_array}([[S, None], [S, S]]); sp.sparse.{tril triu find}(S)
sp.sparse.{kron kronsum}(S[:order, :order], S[:2, :2]); S.{tocsc tocoo toarray diagonal}()
S.{sum max argmax mean}(axis={0 1}); S + S.T; S.multiply(S.T); 2 * S; S[j]; S[:, j]; S[side // 2 :]
{S S.T} @ {r m[:,:16]}; L @ {t[:,0] t L}; sp.sparse.linalg.aslinearoperator(S).matvec(r)
sp.sparse.linalg.{cg bicgstab gmres minres}(L, t[:, 0], maxiter=10); sp.sparse.linalg.norm(S)
sp.sparse.linalg.lsqr(L, t[:, 0], iter_lim=10); sp.sparse.linalg.lsmr(L, t[:, 0], maxiter=10)
sp.sparse.linalg.eigsh(gram, 2); sp.sparse.linalg.svds(gram, 2)
sp.sparse.linalg.lobpcg(L, t[:, :2].copy(), maxiter=10)
sp.sparse.csgraph.{connected_components laplacian}({S L})
"""

CALLS = {
    "float32 float64": FFT + LINALG + SIGNAL + SPECIAL + SPATIAL + SPARSE,
    "float32 float64 uint8": FILTERS,
    "float32": MASKS,
}
