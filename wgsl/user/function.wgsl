// Joins a user's function to the steps of an expression. To the user, a float16 is an f32.
fn call_{{tag}}({% for T in parameters %}a{{loop.index0}}: {{T}}, {% endfor %}) -> {{returned}} {
    // A thread takes several elements, and each starts from the same state.
{% for name, type, value in privates %}
    {{name}} = {{value or type ~ "()"}};
{% endfor %}
    return {{function}}(
{% for T in parameters %}
{% if T == "float16" %}
        float32_from_float16(a{{loop.index0}}),
{% elif T in ["float32", "float64"] %}
        // The compiler must not share code with a neighbouring step, or it might round differently.
        distinct_{{T}}(a{{loop.index0}}),
{% else %}
        a{{loop.index0}},
{% endif %}
{% endfor %}
    );
}

{% for field, T in results %}
fn result{{loop.index0}}_{{tag}}(returned: {{returned}}) -> {{T}} {
{% if T == "float16" %}
    return float16_from_float32(returned{{field}});
{% elif T in ["int8", "uint8", "int16", "uint16"] %}
    return wrap_{{T}}(returned{{field}});
{% else %}
    return returned{{field}};
{% endif %}
}
{% endfor %}
