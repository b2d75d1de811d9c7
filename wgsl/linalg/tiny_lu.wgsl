// Pivoted elimination of matrices of order n, each in the registers of one thread. The `task` is:
// "pivots", whose product is the determinant; "inverse"; or "solve", with a thread for each column.
{% set reports = task != "pivots" %}
{% include "linalg/elimination.wgsl" %}
{% set columns = n + {"pivots": 0, "inverse": n, "solve": 1}[task] %}
{% if task == "inverse" %}
{% include "linalg/tiny_staging.wgsl" %}
{% endif %}

fn run(group: u32, thread: u32) {
    let item = min(group * {{threads}}u + thread, p.items - 1u);
    let matrix = item{{" / p.count" if task == "solve"}};
{% if task == "inverse" %}
    let given = take_matrix(group, thread, p.items);
{% else %}
    if item != group * {{threads}}u + thread { return; }
{% endif %}

{% for at in range(n * n) %}
{% if task == "inverse" %}
    var m{{at // n}}_{{at % n}} = given[{{at}}];
{% else %}
{% if wide and at % 4 == 0 %}
    let quad{{at // 4}} = a_load4(matrix * p.a_batch + {{at}}u);
{% endif %}
    var m{{at // n}}_{{at % n}} = {{"quad%d[%d]" % (at // 4, at % 4) if wide else "a_load(matrix * p.a_batch + %du)" % at}};
{% endif %}
{% endfor %}
{% for i in range(n) %}
{% for j in range(n, columns) %}
{% if task == "solve" %}
    var m{{i}}_{{j}} = b_load(matrix * p.b_batch + {{i}}u * p.b_row + item % p.count * p.b_column);
{% else %}
    var m{{i}}_{{j}} = {{"one" if j - n == i else "zero"}}_{{T}}();
{% endif %}
{% endfor %}
{% endfor %}

    var odd = false;
{% for k in range(n) %}
{% for i in range(k + 1, n) %}
    if pivot_size(m{{i}}_{{k}}) > pivot_size(m{{k}}_{{k}}) {
        odd = !odd;
{% for j in range(k, columns) %}
        { let held = m{{k}}_{{j}}; m{{k}}_{{j}} = m{{i}}_{{j}}; m{{i}}_{{j}} = held; }
{% endfor %}
    }
{% endfor %}
    let divisor{{k}} = prepare_divisor(m{{k}}_{{k}});
{% for i in range(k + 1, n) %}
    m{{i}}_{{k}} = row_multiplier(m{{i}}_{{k}}, divisor{{k}});
{% for j in range(k + 1, columns) %}
    m{{i}}_{{j}} = mad_{{T}}(-m{{i}}_{{k}}, m{{k}}_{{j}}, m{{i}}_{{j}});
{% endfor %}
{% endfor %}
{% endfor %}

{% if task == "pivots" %}
    if odd { m0_0 = -m0_0; }
{% for k in range(n) %}
    out_store(matrix * {{n}}u + {{k}}u, m{{k}}_{{k}});
{% endfor %}
{% else %}
    if {% for k in range(n) %}{{" | " if k}}divisor{{k}}.vanishes{% endfor %} { report_failure(select(0u, matrix, p.a_batch > 0u)); }
{% for j in range(n, columns) %}
{% for k in range(n - 1, -1, -1) %}
    m{{k}}_{{j}} = divide_by(m{{k}}_{{j}}, divisor{{k}});
{% for i in range(k) %}
    m{{i}}_{{j}} = mad_{{T}}(-m{{i}}_{{k}}, m{{k}}_{{j}}, m{{i}}_{{j}});
{% endfor %}
{% endfor %}
{% endfor %}
{% endif %}

{% if task == "solve" %}
{% for i in range(n) %}
    out_store((matrix * {{n}}u + {{i}}u) * p.count + item % p.count, m{{i}}_{{n}});
{% endfor %}
{% elif task == "inverse" %}
    give_matrix(group, thread, p.items, Matrix({% for at in range(n * n) %}m{{at // n}}_{{n + at % n}}, {% endfor %}));
{% endif %}
}
