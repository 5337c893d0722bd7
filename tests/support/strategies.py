"""Hypothesis strategies for what arrives from outside."""

from hypothesis import strategies as st

ANY_TEXT = st.text(st.characters(), max_size=20) | st.sampled_from(["\ud83d", "\0", "~nobody/x", "http://[", "'"])


def json_values(keys=(), texts=()):
    """Any JSON, with these keys and texts likely enough to get past the first checks."""
    leaves = st.none() | st.booleans() | st.integers(-3, 6) | st.integers() | st.floats() | ANY_TEXT
    names = st.sampled_from(keys) | ANY_TEXT if keys else ANY_TEXT
    return st.recursive(
        leaves | st.sampled_from(texts) if texts else leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
        max_leaves=8,
    )


@st.composite
def damaged(draw, value, replacements):
    """`value` with one part, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 5)) == 0:
        return draw(replacements)
    copy = value.copy()
    place = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 5)) == 0:
        del copy[place]
    else:
        copy[place] = draw(damaged(value[place], replacements))
    return copy
