"""How a template is laid out changes no plan and no kernel."""

from interpreters import run

PROGRAM = """
import hashlib
from xgpu._compiler import effort, library
from xgpu._compiler.syntax.tokens import TOKEN, without_comments
from xgpu._runtime import pace, pipelines

render, between = library.render, os.environ["BETWEEN_TOKENS"]
def reformatted(template, **constants):
    # The two brackets that close `array<vec2<f32>>` are one token here, and stay together.
    return between.join(TOKEN.findall(without_comments(render(template, **constants))))
if between:
    library.render = reformatted

gpu, idle = ramp(1)._contents.trace.gpu, pace.Pace("discrete", False)
def note(shader):
    tokens = " ".join(TOKEN.findall(shader.source)).encode() + shader.table
    print(shader.name, len(shader.table), hashlib.sha256(tokens).hexdigest())
    return pipelines.Pipeline(True, None, False, idle)
gpu.pipelines._compile = note
gpu.queue.bind = lambda layout, buffers: None
gpu.queue.advance = lambda cost: gpu.queue.waiting.clear()

for dtype in ("f4", "f8"):
    x = xp.empty((64, 64), dtype=dtype)
    y = xp.exp(xp.sin(x) / x) ** x
    ext.evaluate(y / xp.sum(y, axis=1, keepdims=True), xp.tanh(x @ x) % 3, xp.sort(x))
for name in ["sin_float32", "pow_float64", "remainder_float32", "floor_divide_int64"]:
    print([effort.operation_count(name, False, rare) for rare in (False, True)])
os._exit(print(flush=True) or 0)
"""
SETTINGS = {"XGPU_CACHE": "off", "XGPU_FUSION": "always", "XGPU_PRECISION": "f64"}


def test_reformatting_every_template_changes_no_plan():
    """Under the baseline profile, so that some kernels are lowered and some interpreted."""
    written, reformatted = [
        run(PROGRAM, BETWEEN_TOKENS=between, XGPU_PROFILE="baseline", **SETTINGS)
        for between in ("", " /* } ; */\n")
    ]
    assert reformatted == written
    assert "elementwise/map" in written and "reduce/rows" in written
