import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from squad_fleet.verification.project.workflows.expressions import ExpressionScope
from squad_fleet.verification.project.workflows.values import SECRET, UNTRUSTED, Unknown

SCOPE = ExpressionScope(
    {
        "matrix": {
            "python": "3.10",
            "shard": 2,
            "extra-flags": "-x",
            "tools": [{"name": "uv", "uses": ["a"]}, {"name": "tox", "uses": ["b", "c"]}, {}],
        },
        "secrets": SECRET,
        "title": UNTRUSTED,
    }
)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("'it''s }} here'", "it's }} here"),
        ("null", ""),
        ("0x1f", "31"),
        ("-1.50e1", "-15"),
        ("MATRIX.Extra-Flags", "-x"),
        ("matrix['tools'][1].name", "tox"),
        ("matrix.missing.deeper[3]", ""),
        ("join(matrix.tools.*.name, ' ')", "uv tox"),
        ("join(matrix.tools[*].uses.*)", "a,b,c"),
        ("matrix.python == 3.1 && matrix.python == '3.10' && matrix.shard == ' 2'", "true"),
        ("'Linux' == 'LINUX' && null == 0 && '' == false && 'a' < 'B'", "true"),
        ("'true' == true || 'x' >= 0 || 'x' < 0 || fromJSON('[]') == fromJSON('[]')", "false"),
        ("'a' || 'b' && ''", "a"),
        ("('a' || 'b') && 0", "0"),
        ("!'false' == false", "true"),
        ("2 > 1 == true", "true"),
        ("fromJSON('[]') && 'an empty list is true'", "an empty list is true"),
        ("format('{{{1}}} {0}{0}', matrix.shard, true)", "{true} 22"),
        ("contains('Hello', 'ELL') && !contains(fromJSON('[\"3.10\"]'), '3.1')", "true"),
        ("startsWith(matrix.python, 3) && endsWith('PyPy', 'py')", "true"),
        ("fromJSON(toJSON(matrix)).shard", "2"),
        ("toJSON(12)", "12"),
        ("case(false, 'a', matrix.shard == 2, 'b', 'c')", "b"),
        ("success() && always() && !failure() && !cancelled()", "true"),
        ("other.value || 'fallback'", "fallback"),
        ("other.value && '--flag' || ''", ""),
        ("false && other.value", "false"),
        ("other.value && false", "false"),
        ("secrets.KEY != '' || contains(title, 'skip ci')", "false"),
        ("secrets.KEY || 'dummy'", "dummy"),
    ],
)
def test_an_expression_has_githubs_value(expression, text):
    assert SCOPE.text(f"<${{{{ {expression} }}}}>") == f"<{text}>"


@pytest.mark.parametrize(
    "expression",
    [
        "other.value",
        "other.value == 'a' || false",
        "!other.value",
        "true && other.value",
        "title",
        "format('{0}', title)",
        "format('{1}', 'a')",
        "format('{', 'a')",
        "fromJSON('{')",
        "contains('a')",
        "nothing()",
        '"double"',
        "1 +",
        "(" * 200 + "1" + ")" * 200,
        "1 || " * 1000 + "1",
        "format('{0}{0}{0}', " * 20 + "'a'" + ")" * 20,
    ],
    ids=lambda it: it[:30],
)
def test_what_cannot_be_known_names_its_expression(expression):
    reason = SCOPE.text(f"a ${{{{ {expression} }}}}").reason
    assert reason.startswith(f"`{expression[:50]}") and reason.endswith("` cannot be resolved")


@pytest.mark.parametrize(
    "expression", ["secrets.KEY", "secrets.A || secrets.B", "format('{0}{1}', other, secrets['a'])"]
)
def test_a_secret_stays_a_secret(expression):
    assert SCOPE.text(f"${{{{ other }}}} ${{{{ {expression} }}}}").reason == "it needs a secret"


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        (None, True),
        (False, False),
        ("matrix.shard == 1", False),
        ("${{ matrix.shard == 1 }}\n", False),
        ("other.value", None),
        ("other.value || matrix.missing", None),
        ("other.value || matrix.shard", True),
        ("secrets.KEY", False),
    ],
)
def test_a_condition_is_true_false_or_unknown(condition, holds):
    assert SCOPE.condition(condition) is holds


def formulas(*atoms):
    return st.recursive(
        st.sampled_from(atoms),
        lambda inner: (
            st.builds("!{}".format, inner)
            | st.builds("({} {} {})".format, inner, st.sampled_from(["&&", "||"]), inner)
        ),
    )


@given(formulas("true", "false", "x", "y"), st.booleans(), st.booleans())
def test_a_known_answer_holds_whatever_the_unknown_values_are(formula, x, y):
    python = formula.replace("!", " not ").replace("&&", "and").replace("||", "or")
    expected = eval(python.strip(), {"true": True, "false": False, "x": x, "y": y})

    assert ExpressionScope({"x": x, "y": y}).condition(formula) is expected
    assert ExpressionScope({}).condition(formula) in {expected, None}


PIECES = "${{ }} $ { ' ( ) [ ] . * , ! && || == < 1 1e999 matrix tools format( join( fromJSON("


@given(st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3)).map("".join))
@example("'${{ secrets.KEY }}'")
@example("'$' }}{{ 1 ")
@example("format('${0}{0}', '{')")
@example("""fromJSON('"\\u0000"')""")
@example("""fromJSON('"\\ud800"')""")
def test_no_text_gives_an_expression_or_a_character_that_a_process_cannot_take(text):
    result = ExpressionScope(SCOPE.contexts).text(f"${{{{ {text} }}}}")
    shown = result.reason if isinstance(result, Unknown) else result
    assert b"${{" not in shown.encode() and "\0" not in shown
