// The sum of `value` over the earlier threads of 256. It overwrites the first 1,024 of the
// kernel's atomic `cells`, which are free again when it returns.
fn sum_before(thread: u32, value: u32) -> u32 {
    var sum = value;
{% for round in range(4) %}
    atomicStore(&cells[{{256 * round}}u + thread], sum);
    workgroupBarrier();
{% for reach in [4 ** round, 2 * 4 ** round, 3 * 4 ** round] %}
    if thread >= {{reach}}u { sum += atomicLoad(&cells[{{256 * round}}u + thread - {{reach}}u]); }
{% endfor %}
{% endfor %}
    workgroupBarrier();
    return sum - value;
}
