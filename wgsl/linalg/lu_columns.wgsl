// Solves with the LU of matrices that fit one panel. A thread keeps a column of the solution in its
// registers, so there are no barriers, and neighbours read the same factors at the same time.
// With `inverts`, the right-hand sides are the identity.
//
// The registers rotate by four rows at a time, so that the loops need no unrolling. Rows past
// `p.order` affect no other.
{% set reports = false %}
{% include "linalg/elimination.wgsl" %}
{% set last = width // 4 - 1 %}

fn side(matrix: u32, place: u32, column: u32) -> {{T}} {
    let row = moves_load(2u * (matrix * p.order + min(place, p.order - 1u)));
{% if inverts %}
    return where_{{T}}(row == column, one_{{T}}(), zero_{{T}}());
{% else %}
    return b_load(matrix * p.b_batch + row * p.b_row + column * p.b_column);
{% endif %}
}

fn eliminated(rows: {{T}}x4, at: u32, known: {{T}}) -> {{T}}x4 {
    let factors = lu_load4(at);
    return {{T}}x4({% for i in range(4) %}mad_{{T}}(-factors[{{i}}], known, rows[{{i}}]), {% endfor %});
}

fn run(group: u32, thread: u32) {
    let item = group * {{threads}}u + thread;
    if item >= p.items { return; }
    let matrix = item / p.count;
    let column = item % p.count;
    let start = matrix * p.lu_batch;
{% for quad in range(last + 1) %}
    var x{{quad}} = {{T}}x4();
{% endfor %}
    for (var top = 0u; top < {{width}}u; top += 4u) {
{% for quad in range(last) %}
        x{{quad}} = x{{quad + 1}};
{% endfor %}
        if top < p.order { x{{last}} = {{T}}x4({% for i in range(4) %}side(matrix, top + {{i}}u, column), {% endfor %}); }
    }

    // Down through L, with the rows from `top` in x0.
    for (var top = 0u; top < {{width}}u; top += 4u) {
        let corner = start + top * p.lu_column + top;
{% for k in range(3) %}
        if top + {{k + 1}}u < p.order {
            let below = eliminated(x0, corner + {{k}}u * p.lu_column, x0[{{k}}]);
            x0 = {{T}}x4({% for i in range(4) %}{{"below" if i > k else "x0"}}[{{i}}], {% endfor %});
        }
{% endfor %}
        let known = x0;
{% for quad in range(1, last + 1) %}
        x{{quad - 1}} = x{{quad}};
        if top + {{4 * quad}}u < p.order {
{% for k in range(4) %}
            x{{quad - 1}} = eliminated(x{{quad - 1}}, corner + {{k}}u * p.lu_column + {{4 * quad}}u, known[{{k}}]);
{% endfor %}
        }
{% endfor %}
        x{{last}} = known;
    }

    // Up through U, with the rows from `top` in the last register.
    for (var left = {{last + 1}}u; left > 0u; left--) {
        let top = 4u * (left - 1u);
{% for k in range(3, -1, -1) %}
        if top + {{k}}u < p.order {
            let at = start + (top + {{k}}u) * p.lu_column + top;
            let known = divide_by(x{{last}}[{{k}}], prepare_divisor(lu_load4(at)[{{k}}]));
            out_store((matrix * p.order + top + {{k}}u) * p.count + column, known);
            x{{last}} = eliminated(x{{last}}, at, known);
{% for up in range(1, last + 1) %}
            if left > {{up}}u { x{{last - up}} = eliminated(x{{last - up}}, at - {{4 * up}}u, known); }
{% endfor %}
        }
{% endfor %}
{% for quad in range(last, 0, -1) %}
        x{{quad}} = x{{quad - 1}};
{% endfor %}
    }
}
