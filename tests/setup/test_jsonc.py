import json

from hypothesis import given, settings
from hypothesis import strategies as st

from elbowroom.setup.jsonc import JsonDocument

GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' /* ", } */ ', " // ], \n"])
VALUES = st.sampled_from([1, "// /*", '\\"', {}, [{"a": None}]])


@st.composite
def objects(draw):
    data = draw(st.dictionaries(st.sampled_from("abc"), VALUES))
    items = [
        "".join(draw(GAPS) + word for word in (f'"{key}"', ":", json.dumps(value), ""))
        for key, value in data.items()
    ]
    last_comma = "," if items and draw(st.booleans()) else ""
    return data, "{" + ",".join(items) + last_comma + draw(GAPS) + "}"


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(objects(), st.sampled_from("abc"))
def test_edits_mean_what_they_say_whatever_the_layout(sample, key):
    data, text = sample
    document = JsonDocument(text)
    assert document.data == data
    document.put(("new", "list", 0), "é")
    assert document.data == {**data, "new": {"list": ["é"]}}
    document.remove(("new",))
    assert "".join(document.text.split()) == "".join(text.split())
    assert document.data == data
    if key in data:
        document.remove((key,))
        assert document.data == {name: value for name, value in data.items() if name != key}
