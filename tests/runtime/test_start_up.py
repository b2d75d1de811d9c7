"""What a first result must not wait for."""

from support import output_of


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
