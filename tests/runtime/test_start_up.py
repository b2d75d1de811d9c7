"""What a first result must not wait for."""

import pytest
from support import output_of, run_python


def test_naming_a_c_type_does_not_parse_all_the_others():
    lengths = output_of("""
        import pycparser
        from xgpu._runtime import native

        def parse(self, text, *rest, full=pycparser.CParser.parse):
            print(text.count("typedef"))
            return full(self, text, *rest)

        pycparser.CParser.parse = parse
        import xgpu as xp
        assert float(xp.ones(3).sum()) == 3
    """)
    assert 0 < max(map(int, lengths.split())) < 5


SMALL = """
    import sys, xgpu as xp
    x = xp.ones(3) * 2
    print(x.device, float(x.sum()), sorted({"wgpu", "jinja2", "cffi"} & set(sys.modules)))
"""


def test_a_small_program_loads_no_driver_once_the_machine_is_known(tmp_path):
    settings = {"XGPU_CACHE": str(tmp_path), "XGPU_FALLBACK": None, "XGPU_DEVICE": "gpu"}
    settings["XGPU_PRECISION"] = None
    assert output_of(SMALL, **settings) == "gpu:0 6.0 ['cffi', 'wgpu']"
    assert output_of(SMALL, **settings) == "gpu:0 6.0 []"
    failure = run_python(SMALL, **settings | {"XGPU_DEVICE": "bogus"})
    assert "XGPU_DEVICE: no device 'bogus'" in failure.stderr


@pytest.mark.parametrize("kind", ["software", None])
def test_a_gpu_that_has_gone_is_reported_and_then_forgotten(tmp_path, kind):
    settings = {"XGPU_CACHE": str(tmp_path), "XGPU_FALLBACK": None, "XGPU_DEVICE": None}

    def on_machine(kind):
        code = f"""
            import sys, xgpu as xp
            from xgpu._runtime import adapters
            adapters._KINDS = dict.fromkeys(adapters._KINDS, {kind or "other"!r})
            if {kind is None}:
                adapters._computes = lambda info: False
            print(int(xp.arange(3).sum()), "wgpu" in sys.modules)
            print(xp.arange(3).device.info.kind)
        """
        return run_python(code, **settings)

    assert on_machine("discrete").stdout.split() == ["3", "True", "discrete"]
    surprised, later = on_machine(kind), on_machine(kind)
    assert surprised.stdout.split()[:2] == ["3", "False"]
    assert surprised.stderr.count("xgpu found no GPU" if kind else "is gone") == 1
    assert later.stdout.split() == ["3", "True", kind or "cpu"]
    assert later.stderr.count("xgpu found no GPU") == 1


def test_rarely_used_modules_are_listed_and_imported_at_their_first_use():
    printed = output_of("""
        import sys, xgpu as xp
        print([name for name in ("xgpu.random", "xgpu.polynomial") if name in sys.modules])
        print({"random", "polynomial"} <= set(dir(xp)))
        print(xp.random.Generator.__module__, xp.polynomial.polynomial.polyval.__module__)
    """)
    assert printed.split() == ["[]", "True", "xgpu.random", "xgpu.polynomial.polynomial"]
