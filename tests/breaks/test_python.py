import pytest

from elbowroom.breaks.model import Change

MONEY, CART, USE = "shop/money.py", "shop/cart.py", "shop/use.py"
BASE = {
    "shop/__init__.py": "from .money import *\n",
    MONEY: """
        import math
        import yaml
        from os import getcwd

        __all__ = ["to_cents"]


        def to_cents(amount):
            return round(amount * 100)
    """,
    CART: """
        from dataclasses import dataclass
        from enum import Enum
        from typing import Generic, NamedTuple, Self

        class State(Enum):
            OPEN = 1
            PAID = 2

        class Pair(NamedTuple):
            left: int

        @dataclass
        class Item:
            price: int

        @dataclass
        class Book(Item):
            title: str

        class Base(Generic[T]):
            def __enter__(self) -> Self: ...
            def total(self): ...

        class Cart(Base[int]):
            def __init__(self, item: Item):
                self.item = item
            def empty(self): ...
            @property
            def first(self) -> "Item | None": ...

        async def load() -> Cart: ...
    """,
}
RENAME = {MONEY: [("to_cents", "in_cents")]}
NO_TOTAL = {CART: [("    def total(self): ...\n", "")]}
NO_PRICE = {CART: [("price: int", "cost: int")]}
CALL = "from shop.money import to_cents\nto_cents(1)\n"


def using(text):
    return {USE: f"from shop import money\nfrom shop.cart import *\n{text}\n"}


def test_a_call_of_a_function_that_was_renamed(merging):
    [found] = merging(BASE, theirs=RENAME, mine=using("money.to_cents(1)"))
    assert (found.change, found.name, found.instead) == (
        Change.RENAMED,
        "to_cents",
        "in_cents(amount)",
    )
    assert (found.mine, found.theirs) == ((USE, 3), (MONEY, 8))


BROKEN = {
    "generic base": (NO_TOTAL, using("def f(c: 'Cart'): c.total()"), "Base.total"),
    "super": (NO_TOTAL, using("class C(Cart):\n def total(self): super().total()"), "Base.total"),
    "await": (NO_TOTAL, using("async def f(): (await load()).total()"), "Base.total"),
    "with": (
        {CART: [("def empty", "def clear")]},
        using("def f():\n with Cart(1) as c: c.empty()"),
        "Cart.empty",
    ),
    "typed attribute": (NO_PRICE, using("def f(c: Cart): c.item.price"), "Item.price"),
    "property": (NO_PRICE, using("def f(c: Cart): c.first.price"), "Item.price"),
    "dataclass": ({CART: [("title: str", "name: str")]}, using("Book(1, title='')"), "Book"),
    "named tuple": ({CART: [("left: int", "left: int\n    right: int")]}, using("Pair(1)"), "Pair"),
    "enum in a pattern": (
        {CART: [("    PAID = 2\n", "")]},
        using("match 1:\n case State.PAID: ..."),
        "State.PAID",
    ),
    "quoted annotation": ({CART: [("Pair", "Two")]}, using("x: 'list[Pair]'"), "Pair"),
    "no longer listed": (
        {MONEY: [('["to_cents"]', "[]")]},
        {USE: "from shop import to_cents\n"},
        "to_cents",
    ),
    "dropped import": (
        {MONEY: [("import math\n", "")]},
        {MONEY: [("round(", "math.floor(")]},
        "math",
    ),
    "dropped re-export": (
        {MONEY: [("from os import getcwd\n", "")]},
        using("money.getcwd"),
        "getcwd",
    ),
    "module of a lazy package": (
        {MONEY: None, "shop/__init__.py": "def __getattr__(name): ...\n"},
        {USE: CALL},
        MONEY,
    ),
    "constant twice": (
        {MONEY: [("import math\n", "import math\nRATE = 1\n")]},
        {MONEY: [("100)\n", "100)\nRATE = 2\n")]},
        "RATE",
    ),
}


@pytest.mark.parametrize(("theirs", "mine", "name"), BROKEN.values(), ids=BROKEN)
def test_broken(merging, theirs, mine, name):
    assert {each.name for each in merging(BASE, theirs=theirs, mine=mine)} == {name}


def instead_of_the_function(text):
    return {MONEY: text}, {USE: CALL}


SOUND = {
    "local names": (
        RENAME,
        {
            USE: """
                from shop.money import *
                def f(to_cents): to_cents()
                def g[to_cents](x: to_cents): ...
                def h(x):
                    match x:
                        case [*to_cents]: return to_cents
                [to_cents for to_cents in ()]
                kind: Literal["to_cents"]
            """
        },
    ),
    "guards": (
        RENAME,
        {
            USE: """
                from shop import money
                try:
                    from shop.money import to_cents
                except ImportError:
                    pass
                to_cents
                if hasattr(money, "to_cents"):
                    money.to_cents(1)
                with pytest.raises(AttributeError):
                    money.to_cents
            """
        },
    ),
    "an import moved into the function": (
        {MONEY: [("import yaml\n", ""), ("(amount):\n", "(amount):\n    import yaml\n")]},
        {MONEY: [("100)\n", "100)\n    yaml.dump(1)\n")]},
    ),
    "narrowed": (NO_TOTAL, using("def f(c: Base):\n if isinstance(c, Other): c.total()")),
    "global": instead_of_the_function("def start():\n    global to_cents\n    to_cents = int\n"),
    "lazy": instead_of_the_function("if lazy:\n    def __getattr__(name): ...\n"),
    "decorated": instead_of_the_function("@inject\ndef to_cents(rate, amount): ...\n"),
    "foreign star": instead_of_the_function("from prices import *\n"),
    "compiled": ({MONEY: None, "shop/money.pyx": "cdef int rate\n"}, {USE: CALL}),
    "foreign base": (
        {CART: NO_TOTAL[CART] + [("Generic[T]", "orm.Model")]},
        using("Cart(1).total()"),
    ),
    "standard base": (
        {CART: [("    def empty(self): ...\n", ""), ("Cart(Base[int])", "Cart(Base, deque)")]},
        using("Cart(1).empty()"),
    ),
    "set from outside": (
        {
            CART: [
                ("def total(self): ...", "def new(cls):\n        it = cls()\n        it.total = 1")
            ]
        },
        using("Cart(1).total"),
    ),
    "inherited field": (
        {CART: [("    title: str", "    pass"), ("price: int", "price: int\n    title: str")]},
        using("Book(1, title='').title"),
    ),
    "the same constant twice": (
        {MONEY: [("import math\n", "import math\nRATE = 1\n")]},
        {MONEY: [("100)\n", "100)\nRATE = 1\n")]},
    ),
    "registered twice": (
        {MONEY: [("import math\n", "import math\n@given('a')\ndef step(): ...\n")]},
        {MONEY: [("100)\n", "100)\n@given('b')\ndef step(): ...\n")]},
    ),
}


@pytest.mark.parametrize(("theirs", "mine"), SOUND.values(), ids=SOUND)
def test_sound(merging, theirs, mine):
    assert merging(BASE, theirs=theirs, mine=mine) == []


@pytest.mark.parametrize(
    ("defined", "beside", "user", "module", "is_found"),
    [
        ("src/a/m.py", "src/a/__init__.py", "tests/unit/test_m.py", "a.m", True),
        ("lib/a/b/m.py", "", "run.py", "a.b.m", True),
        ("tools/m.py", "", "tools/run.py", "m", True),
        ("one/src/a/m.py", "one/src/a/__init__.py one/pyproject.toml", "two/run.py", "a.m", True),
        ("fixtures/a/m.py", "fixtures/a/__init__.py", "run.py", "a.m", False),
        ("a/m.py", "a/__init__.py", "a/run.py", "m", False),
        ("tools/json.py", "", "tools/run.py", "json", False),
    ],
)
def test_layouts(merging, defined, beside, user, module, is_found):
    base = {defined: "def load(): ...\n"} | dict.fromkeys(beside.split(), "")
    mine = {user: f"from {module} import load\n"}
    assert len(merging(base, theirs={defined: [("load", "read")]}, mine=mine)) == is_found


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, [Change.MODULE_REMOVED]),
        ({"requirements.txt": "six>=1\n"}, []),
        ({"backend/six/__init__.py": "text = str\n"}, []),
    ],
)
def test_a_package_that_leaves_the_root(merging, more, expected):
    base, gone = {"six/__init__.py": "text = str\n"}, {"six/__init__.py": None}
    found = merging(base, theirs=gone | more, mine={"run.py": "import six\n"})
    assert [each.change for each in found] == expected
