// The upper Cholesky factor of pages of order n, each in the registers of one thread. With `lower`,
// both the page and its factor are transposed.
{% set reports = true %}
{% include "linalg/elimination.wgsl" %}
{% macro entry(at) %}{{"m%d_%d" % ((at % n, at // n) if lower else (at // n, at % n))}}{% endmacro %}

fn run(group: u32, thread: u32) {
    let page = group * {{threads}}u + thread;
    if page >= p.pages { return; }
    let start = page * {{n * n}}u;
{% for at in range(n * n) %}
{% if wide and at % 4 == 0 %}
    let quad{{at // 4}} = a_load4(start + {{at}}u);
{% endif %}
    var {{entry(at)}} = {{"quad%d[%d]" % (at // 4, at % 4) if wide else "a_load(start + %du)" % at}};
{% endfor %}

{% for k in range(n) %}
    {
        let pivot = real_{{T}}(m{{k}}_{{k}});
        let divisor = prepare_divisor({{T}}_from_{{R}}(pivot));
        if divisor.vanishes | less_{{R}}(pivot, 0.0) { report_failure(page); }
        m{{k}}_{{k}} = {{T}}_from_{{R}}(sqrt_{{R}}(pivot));
{% for j in range(n - 1, k, -1) %}
{% for i in range(k + 1, j + 1) %}
        m{{i}}_{{j}} = mad_{{T}}(conj_{{T}}(m{{k}}_{{i}}), -divide_by(m{{k}}_{{j}}, divisor), m{{i}}_{{j}});
{% endfor %}
        m{{k}}_{{j}} = divide_by(m{{k}}_{{j}}, prepare_divisor(m{{k}}_{{k}}));
        m{{j}}_{{k}} = {{T}}();
{% endfor %}
    }
{% endfor %}

{% for at in range(0, n * n, 4 if wide else 1) %}
{% if wide %}
    out_store4(start + {{at}}u, {{T}}x4({% for lane in range(4) %}{{entry(at + lane)}}, {% endfor %}));
{% else %}
    out_store(start + {{at}}u, {{entry(at)}});
{% endif %}
{% endfor %}
}
