// `dftN`: the transform of N values in registers, for each radix that a tile needs.
{% from "fft/rotated.jinja" import rotated with context %}

{% for n, columns in tile.butterflies() %}
fn dft{{n}}({% for i in range(n) %}v{{i}}: {{T}}, {% endfor %}) -> array<{{T}}, {{n}}> {
{% if n == 2 %}
    return array(v0 + v1, v0 - v1);
{% elif columns == 1 %}
    // An odd prime: terms k and n - k share their cosines, and their sines but for the sign.
{% set half = range(1, n // 2 + 1) %}
{% for i in half %}
    let sum{{i}} = v{{i}} + v{{n - i}};
    let difference{{i}} = v{{i}} - v{{n - i}};
{% endfor %}
{% for k in half %}
    let even{{k}} = v0{% for i in half %} + sum{{i}} * {{tile.root(i * k, n)[0]}}{% endfor %};
    let odd{{k}} = {% for i in half %}difference{{i}} * {{tile.root(i * k, n)[1]}}{{"" if loop.last else " + "}}{% endfor %};
    let turned{{k}} = {{T}}(-odd{{k}}.y, odd{{k}}.x);
{% endfor %}
    return array(
        v0{% for i in half %} + sum{{i}}{% endfor %},
{% for k in range(1, n) %}
        even{{[k, n - k] | min}} {{"+" if k in half else "-"}} turned{{[k, n - k] | min}},
{% endfor %}
    );
{% else %}
    // As a matrix: transform the columns, rotate, transform the rows, and read down the columns.
{% set rows = n // columns %}
{% for c in range(columns) %}
    let column{{c}} = dft{{rows}}({% for r in range(rows) %}v{{r * columns + c}}, {% endfor %});
{% endfor %}
{% for r in range(rows) %}
    let row{{r}} = dft{{columns}}(
{% for c in range(columns) %}
        {{rotated("column%d[%d]" % (c, r), r * c, n)}},
{% endfor %}
    );
{% endfor %}
    return array({% for k in range(n) %}row{{k % rows}}[{{k // rows}}], {% endfor %});
{% endif %}
}
{% endfor %}
