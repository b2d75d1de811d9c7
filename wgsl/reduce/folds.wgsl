// For each fold n: its record, the record of no elements, and how two records combine.
// Sums pass through `opaque`, so that no kernel regroups them in a way of its own.
{% for n, operation, fields in folds %}
{% set T = fields[0][0] %}
struct Record{{n}} { {% for field in fields %}f{{loop.index0}}: {{field[0]}}, {% endfor %} }

{% if operation in ["greater", "less"] %}
// A value and its index. The first NaN wins, or else the first best value.
fn nothing{{n}}() -> Record{{n}} {
    return Record{{n}}({{"lowest" if operation == "greater" else "highest"}}_{{T}}(), highest_int32());
}
fn beats{{n}}(a: {{T}}, b: {{T}}) -> bool {
    return {{operation}}_{{T}}(a, b) | (isnan_{{T}}(a) & !isnan_{{T}}(b));
}
fn combine{{n}}(a: Record{{n}}, b: Record{{n}}) -> Record{{n}} {
    let second = beats{{n}}(b.f0, a.f0) | (!beats{{n}}(a.f0, b.f0) & (b.f1 < a.f1));
    return Record{{n}}(where_{{T}}(second, b.f0, a.f0), select(a.f1, b.f1, second));
}
{% elif operation == "moments" %}
// A mean, the sum of the squared deviations from it, and a count; merged as Chan, Golub and LeVeque do.
fn nothing{{n}}() -> Record{{n}} { return Record{{n}}(); }
fn combine{{n}}(a: Record{{n}}, b: Record{{n}}) -> Record{{n}} {
    let count = opaque_{{T}}(a.f2 + b.f2);
    let gap = opaque_{{T}}(b.f0 - a.f0);
    let share = opaque_{{T}}(b.f2 / max(count, 1.0));
    let step = opaque_{{T}}(gap * share);
    let between = opaque_{{T}}(opaque_{{T}}(step * a.f2) * gap);
    let mean = opaque_{{T}}(a.f0 + step);
    return Record{{n}}(mean, opaque_{{T}}(a.f1 + opaque_{{T}}(b.f1 + between)), count);
}
{% else %}
{% set identity = {"multiply": "one", "maximum": "lowest", "minimum": "highest"}.get(operation, "zero") %}
fn nothing{{n}}() -> Record{{n}} { return Record{{n}}({{identity}}_{{T}}()); }
fn combine{{n}}(a: Record{{n}}, b: Record{{n}}) -> Record{{n}} {
    return Record{{n}}(opaque_{{T}}({{operation}}_{{T}}(a.f0, b.f0)));
}
{% endif %}
{% endfor %}
