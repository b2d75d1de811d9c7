// How a value is kept in workgroup memory.
{% if T == "bool" %}
// Workgroup memory cannot hold bools on every driver.
alias Held = u32;
fn held(x: bool) -> Held { return u32(x); }
fn value_of(x: Held) -> bool { return x != 0u; }
{% else %}
alias Held = {{T}};
fn held(x: {{T}}) -> Held { return x; }
fn value_of(x: Held) -> {{T}} { return x; }
{% endif %}
