// The upper Cholesky factor of matrices of order n, each in the registers of one thread. With
// `lower`, both the matrix and its factor are transposed.
{% set reports = true %}
{% include "linalg/elimination.wgsl" %}
{% include "linalg/tiny_staging.wgsl" %}
{% macro entry(at) %}{{"m%d_%d" % ((at % n, at // n) if lower else (at // n, at % n))}}{% endmacro %}

fn run(group: u32, thread: u32) {
    let matrix = min(group * {{threads}}u + thread, p.batch - 1u);
    let given = take_matrix(group, thread, p.batch);
{% for at in range(n * n) %}
    var {{entry(at)}} = given[{{at}}];
{% endfor %}

{% for k in range(n) %}
    {
        let pivot = real_{{T}}(m{{k}}_{{k}});
        let divisor = prepare_divisor({{T}}_from_{{R}}(pivot));
        if divisor.vanishes | less_{{R}}(pivot, 0.0) { report_failure(matrix); }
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

    give_matrix(group, thread, p.batch, Matrix({% for at in range(n * n) %}{{entry(at)}}, {% endfor %}));
}
