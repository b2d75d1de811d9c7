// Poisson, binomial and hypergeometric counts, by Stadlober's ratio of uniforms.
//
// Each is the count in the first cell of a table, of one, two or four cells, whose margins are
// fixed. Its probability is proportional to the product of a Poisson one for each cell. The first
// cell has the least mean. Counts are held as steps from that mean's whole part, so that they stay
// exact where a float could not hold them.
{% set parameters, mean, variance, to_mode, cells = {
    "poisson": (["lam"], "lam", "mean", "0.0", [("0.0", "+")]),
    "binomial": (
        ["n", "chance"], "n * chance", "mean * (1.0 - chance)", "chance", [("0.0", "+"), ("n", "-")]
    ),
    "hypergeometric": (
        ["good", "bad", "n"],
        "n * (good / max(good + bad, 1.0))",
        "mean * (bad / (good + bad)) * (1.0 - n / (good + bad))",
        "(good + n + 1.0 - 2.0 * mean) / (good + bad + 2.0)",
        [("0.0", "+"), ("good", "-"), ("n", "-"), ("bad - n", "+")],
    ),
}[distribution] %}
{% set declared %}{% for name in parameters %}{{name}}: {{T}}, {% endfor %}{% endset %}

// The logarithm of the Poisson probability of x, in Loader's form. `excess` is x - mean.
fn log_poisson(x: {{T}}, mean: {{T}}, excess: {{T}}) -> {{T}} {
    let small = x < 16.0;
    var divisor = select(x * 6.283185307179586, one_{{T}}(), small);
    for (var k = 2.0 * one_{{T}}(); small && k <= x; k += 1.0) { divisor *= k; }
    let power = x * log_{{T}}(opaque_{{T}}(mean / select(x, one_{{T}}(), small)));
    let log_divisor = log_{{T}}(opaque_{{T}}(divisor));
    if small { return power - mean - log_divisor; }
    let v = excess / (x + mean);
    let series = excess * v + 2.0 * x * v * v * v * ({{1 / 3}} + v * v * atanh_series_{{T}}(v * v));
    let r = 1.0 / x;
    let s = r * r;
    let stirling = r * ({{1 / 12}} - s * ({{1 / 360}} - s * ({{1 / 1260}} - s * ({{1 / 1680}} - s * {{1 / 1188}}))));
    return -where_{{T}}(abs(v) < 0.17, series, -power - excess) - 0.5 * log_divisor - stirling;
}

// Up to a constant, the logarithm of the probability of the count that is `step` from `whole`.
fn log_weight({{declared}}mean: {{T}}, whole: {{T}}, step: {{T}}) -> {{T}} {
    let excess = step - opaque_{{T}}(mean - whole);
    var total = zero_{{T}}();
{% for margin, sign in cells %}
    total += log_poisson(
        opaque_{{T}}({{margin}} {{sign}} whole) {{sign}} step, {{margin}} {{sign}} mean, {{sign.strip("+")}}excess
    );
{% endfor %}
    return total;
}

{% set envelope %}
    let whole = opaque_{{T}}(floor(mean));
    let part = opaque_{{T}}(mean - whole);
    // sqrt(8 / e) and 3 - sqrt(12 / e), rounded up.
    let width = 1.72 * moderate_sqrt_{{T}}({{variance}} + 0.5) + 0.92;
{% endset %}

// The `log_weight` of the mode.
fn prepared({{declared}}) -> {{T}} {
    let mean = opaque_{{T}}({{mean}});
{{envelope}}
    return log_weight({{parameters | join(", ")}}, mean, whole, floor(part + {{to_mode}}));
}
{% set is_possible %}{% for margin, sign in cells %}opaque_{{T}}({{margin}} {{sign}} whole) {{sign}} step >= 0.0{{" && " if not loop.last}}{% endfor %}{% endset %}

{% if phase == "table" %}
// For lookup_counts.wgsl: the greatest u.x that each step accepts, from `-entries / 2` on. Then
// come the centre and the width of the steps, the entry of the mode, and the count of entry 0.
fn tabulate(entry: u32, {{declared}}) {
    let mean = opaque_{{T}}({{mean}});
    let is_zero = mean < 1e-20;
{{envelope}}
    let step = {{T}}(entry) - {{entries // 2}}.0;
    var limit = select(0.0, 2.0, is_zero && entry == {{entries // 2}}u);
    if !is_zero && {{is_possible}} {
        let weight = log_weight({{parameters | join(", ")}}, mean, whole, step) - prepared({{parameters | join(", ")}});
        limit = exp_float32(float32_from_{{T}}(max(0.5 * weight, -80.0)));
    }
    table_store(entry, bitcast<u32>(limit));
    if entry == 0u {
        let origin = to_bits_int64(subtract_int64(int64_from_{{T}}(whole), int64_from_uint32({{entries // 2}}u)));
        table_store({{entries}}u, bitcast<u32>(float32_from_{{T}}(part + 0.5)));
        table_store({{entries + 1}}u, select(bitcast<u32>(float32_from_{{T}}(width)), 0u, is_zero));
        table_store({{entries + 2}}u, {{entries // 2}}u + u32(floor(part + {{to_mode}}) > 0.5));
        table_store({{entries + 3}}u, origin.x);
        table_store({{entries + 4}}u, origin.y);
    }
}
{% endif %}

{# The table has settled the easy attempts of the other phases, and FXC is slow on long kernels. #}
{% set estimates = T == "float64" and not fxc and phase == "all" %}
{% if estimates %}
// `log_poisson` in float32, and a bound on its error. Stirling's series is off by 0.0006 at most.
fn estimated_log_poisson(x: f32, mean: f32) -> vec2f {
    let y = x + 1.0;
    let r = 1.0 / y;
    let power = x * moderate_log_float32(mean);
    let growth = (x + 0.5) * moderate_log_float32(y);
    let value = power - mean - growth + y - 0.9189385 - r * ({{1 / 12}} - r * r * {{1 / 360}});
    return vec2f(value, {{2.0 ** -10}} + {{2.0 ** -20}} * (abs(power) + mean + growth + y));
}
{% endif %}

fn attempted(element: u32, attempt: u32, peak: {{T}}, {{declared}}) -> Attempt {
    let mean = opaque_{{T}}({{mean}});
{{envelope}}
    let bits = bits_of(element, attempt);
    let u = fraction_at(bits, 0u);
    let step = opaque_{{T}}(floor(part + 0.5 + width * (fraction_at(bits, 1u) - 0.5) / u));
    // The chance of a count above zero may be below the resolution of the random bits.
    var outcome = Attempt(mean < 1e-20, zero_{{T}}());
    var is_open = !outcome.accepted && {{is_possible}};
{% if estimates %}
    // With larger counts, the estimate is too often in doubt to save time.
    if is_open && {{"good + bad" if distribution == "hypergeometric" else parameters[0]}} < 2048.0 {
        var gap = vec2f(-float32_from_float64(peak) - 2.0 * moderate_log_float32(float32_from_float64(u)), 0.0);
{% for margin, sign in cells %}
        gap += estimated_log_poisson(
            float32_from_float64(opaque_{{T}}({{margin}} {{sign}} whole) {{sign}} step), float32_from_float64({{margin}} {{sign}} mean)
        );
{% endfor %}
        if gap.x > gap.y { outcome = Attempt(true, step); }
        is_open = abs(gap.x) <= gap.y;
    }
{% endif %}
    if is_open {
        if 2.0 * log_{{T}}(u) <= log_weight({{parameters | join(", ")}}, mean, whole, step) - peak {
            outcome = Attempt(true, step);
        }
    }
    return outcome;
}

fn finished(step: {{T}}, {{declared}}) -> int64 {
    return add_int64(int64_from_{{T}}(floor(opaque_{{T}}({{mean}}))), int64_from_{{T}}(step));
}
