// naga takes each alias of a built-in type for a new type, and its HLSL then defines that type's
// helpers twice. An alias of an alias is the same type, so each vector is spelt out only here,
// under a name that shadows WGSL's own.
{% for name, scalar in [("2u", "u32"), ("4u", "u32"), ("4i", "i32"), ("2f", "f32"), ("4f", "f32"), ("2d", "f64")] %}
alias vec{{name}} = vec{{name[0]}}<{{scalar}}>;
{% endfor %}
