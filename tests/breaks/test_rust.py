import pytest

from elbowroom.breaks.model import Change

LIB, MONEY, CART = "shop/src/lib.rs", "shop/src/money.rs", "shop/src/cart/mod.rs"
TAX, REPORT, APP = "shop/src/cart/tax.rs", "shop/src/report.rs", "app/src/main.rs"
EXTRA, TEST = "shop/src/extra/mod.rs", "shop/tests/it.rs"
BASE = {
    "Cargo.toml": '[workspace]\n[workspace.dependencies]\nmy-shop = { path = "shop" }\n',
    "app/Cargo.toml": """
        [package]
        name = "app"
        edition = "2021"
        [dependencies]
        my-shop.workspace = true
    """,
    APP: "fn main() {}\n",
    "shop/Cargo.toml": """
        [package]
        name = "my-shop"
        edition = "2021"
        [dependencies]
        anyhow = "1"
    """,
    LIB: """
        pub mod cart;
        mod extra;
        pub mod money;
        mod report;
        #[path = "odd/place.rs"]
        mod placed;
        pub use money::to_cents as cents;
    """,
    "shop/src/odd/place.rs": "pub fn far() {}\n",
    EXTRA: "// more\n",
    MONEY: """
        pub fn to_cents(amount: u32) -> u32 {
            amount * 100
        }
        pub enum Coin {
            Penny,
            Other(u32),
        }
    """,
    CART: """
        mod tax;
        #[derive(Clone)]
        pub struct Cart {
            pub count: u32,
        }
        impl Cart {
            pub fn new() -> Self {
                Cart { count: 0 }
            }
            pub fn load() -> Option<Cart> {
                None
            }
            pub fn total(&self) -> u32 { 1 }
        }
    """,
    TAX: "impl super::Cart {\n    pub fn taxed(&self) -> u32 {\n        2\n    }\n}\n",
    REPORT: """
        use crate::cart::Cart;
        use anyhow::bail;
        use std::collections::HashMap;
        use std::fmt;
        use std::fmt::Result;

        fn first() {}

        fn report(cart: &Cart) {
            // here
        }
        // end
    """,
}
TOTAL = "pub fn total(&self) -> u32 { 1 }"
RENAME = {MONEY: [("to_cents", "in_cents")], LIB: [("to_cents", "in_cents")]}
MORE = {MONEY: [("amount: u32", "amount: u32, rate: u32")]}
SUM = {CART: [("total", "sum")]}
FIELD = {CART: [("count: u32,", "count: u32, pub id: u8,"), ("count: 0", "count: 0, id: 0")]}
CRATE_ONLY = {MONEY: [("pub enum", "pub(crate) enum")]}
GLOB = "use crate::money::*;"


def body(code):
    return {REPORT: [("// here", code)]}


def item(code):
    return {REPORT: [("// end", code)]}


def above(code):
    return {REPORT: [("fn first() {}", code)]}


def without(path):
    return {REPORT: [(f"use {path};\n", "")]}


def total_moved(code, path=EXTRA):
    return {CART: [(TOTAL, "")], path: f"use crate::cart::Cart;\n{code}\n"}


def cents_replaced(code, more=None):
    old = "pub fn to_cents(amount: u32) -> u32 {\n    amount * 100\n}"
    return {MONEY: [(old, code)], **(more or {})}


CENTS, CALLS_TOTAL = body("crate::money::to_cents(1);"), body("cart.total();")
BROKEN = {
    "path": (RENAME, CENTS, Change.RENAMED),
    "use tree": (RENAME, item("use super::{money::{self, to_cents as c}};"), Change.RENAMED),
    "glob": (RENAME, item(GLOB + " fn f() { to_cents(1); }"), Change.RENAMED),
    "glob in a function": (RENAME, body(GLOB + " to_cents(1);"), Change.RENAMED),
    "test module": (
        RENAME,
        {MONEY: [("u32),\n}", "u32),\n}\nmod t { use super::*; fn f() { to_cents(1); } }")]},
        Change.RENAMED,
    ),
    "own crate": (RENAME, {TEST: "use my_shop::money::to_cents;\n"}, Change.RENAMED),
    "workspace": (MORE, {APP: "fn main() { my_shop::money::to_cents(1); }\n"}, Change.PARAMETERS),
    "local use": (MORE, body("use crate::money::to_cents as c; c(1);"), Change.PARAMETERS),
    "path attribute": (
        {"shop/src/odd/place.rs": [("pub ", "")]},
        body("crate::placed::far();"),
        Change.HIDDEN,
    ),
    "other crate": (CRATE_ONLY, {TEST: "use my_shop::money::Coin;\n"}, Change.HIDDEN),
    "in a macro": (SUM, body('assert_eq!(\n1, cart.total(), "{x}", x = 1);'), Change.RENAMED),
    "constructor": (SUM, body("let c = Cart::new(); c.total();"), Change.RENAMED),
    "option": (SUM, body("if let Some(c) = Cart::load() { c.total(); }"), Change.RENAMED),
    "self": (SUM, item("impl Cart { fn f(&self) { self.total(); } }"), Change.RENAMED),
    "impl elsewhere": ({TAX: [("taxed", "gross")]}, body("cart.taxed();"), Change.RENAMED),
    "private method": ({CART: [("pub fn total", "fn total")]}, CALLS_TOTAL, Change.HIDDEN),
    "private field": ({CART: [("pub count", "count")]}, body("cart.count;"), Change.HIDDEN),
    "new field": (FIELD, body("Cart { count: 1 };"), Change.PARAMETERS),
    "variant": (
        {MONEY: [("Other(u32)", "Other(u32, u8)")]},
        body("matches!(1, crate::money::Coin::Other(_));"),
        Change.PARAMETERS,
    ),
    "type import": (
        without("std::collections::HashMap"),
        body("HashMap::new();"),
        Change.IMPORT_DROPPED,
    ),
    "module import": (without("std::fmt"), body("let e: fmt::Error;"), Change.IMPORT_DROPPED),
    "macro import": (without("anyhow::bail"), body('bail!("no");'), Change.IMPORT_DROPPED),
    "module": (
        {LIB: [('#[path = "odd/place.rs"]\nmod placed;\n', "")], "shop/src/odd/place.rs": None},
        body("crate::placed::far();"),
        Change.MODULE_REMOVED,
    ),
    "twice": (above("fn f() {}"), item("fn f(_: u8) {}"), Change.DEFINED_TWICE),
    "method twice": (
        {CART: [("total", "f")]},
        {TAX: [("taxed", "f")]},
        Change.DEFINED_TWICE,
    ),
}
SOUND = {
    "variable": (RENAME, item(GLOB + " fn f(to_cents: fn()) { to_cents(); }")),
    "pattern": (RENAME, item(GLOB + " fn f() { matches!(1, to_cents if to_cents > 0); }")),
    "label": (RENAME, item(GLOB + ' fn f() { print!("{to_cents}", to_cents = 1); }')),
    "local item": (RENAME, item(GLOB + " fn f() { to_cents(); fn to_cents() {} }")),
    "not compiled": (RENAME, {"shop/src/draft.rs": "use crate::money::to_cents;\n"}),
    "re-export": (RENAME, body("crate::cents(1);")),
    "glob left": (
        cents_replaced("pub use crate::extra::*;", {EXTRA: "pub fn to_cents(a: u32) {}\n"}),
        CENTS,
    ),
    "foreign glob": (cents_replaced("pub use anyhow::*;"), CENTS),
    "item macro": (cents_replaced("anyhow::define!();"), CENTS),
    "cfg twins": (
        cents_replaced("#[cfg(a)] pub fn to_cents() {}\n#[cfg(b)] pub fn to_cents(a: u8) {}"),
        CENTS,
    ),
    "same crate": (CRATE_ONLY, body("crate::money::Coin::Penny;")),
    "descendant": (
        {CART: [("pub fn total", "fn total")]},
        {TAX: [("2", "self.total()")]},
    ),
    "shadowed": (SUM, body("let cart = other(); cart.total();")),
    "impl moved": (total_moved(f"impl Cart {{ {TOTAL} }}"), CALLS_TOTAL),
    "trait's own": (
        total_moved("pub trait T { fn total(&self) {} }\nimpl T for Cart {}"),
        CALLS_TOTAL,
    ),
    "blanket": (
        total_moved("pub trait T { fn total(&self) {} }\nimpl<A> T for A {}"),
        CALLS_TOTAL,
    ),
    "deref": (total_moved("impl std::ops::Deref for Cart { type Target = u8; }"), CALLS_TOTAL),
    "macro's method": (total_moved("getters!(Cart);"), CALLS_TOTAL),
    "derive": ({CART: [(TOTAL, ""), ("Clone", "Clone, Getters")]}, CALLS_TOTAL),
    "rest of fields": (FIELD, body("let Cart { count, .. } = Cart { count: 1, ..Cart::new() };")),
    "prelude": (without("std::fmt::Result"), body("let r: Result<u8, u8>;")),
    "name spaces": (above("fn f() {}"), item("mod f {}")),
    "twins": (above("#[cfg(unix)] fn f() {}"), item("#[cfg(windows)] fn f() {}")),
    "derive and type": (above("use anyhow::Error;"), item("enum Error {}")),
    "two traits": (
        above("impl fmt::Debug for Cart { fn fmt(&self) {} }"),
        item("impl fmt::Display for Cart { fn fmt(&self) {} }"),
    ),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_merge_is_told(merging, case):
    theirs, mine, change = BROKEN[case]
    assert [each.change for each in merging(BASE, theirs=theirs, mine=mine)] == [change]


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_merge_is_not(merging, case):
    theirs, mine = SOUND[case]
    assert merging(BASE, theirs=theirs, mine=mine) == []


def test_files_for_different_systems_may_define_one_method(merging):
    base = {
        "src/lib.rs": "struct File;\n#[cfg(unix)]\nmod unix;\n#[cfg(windows)]\nmod windows;\n",
        "src/unix.rs": "",
        "src/windows.rs": "",
    }
    method = "impl crate::File { fn open() {} }\n"
    assert merging(base, theirs={"src/unix.rs": method}, mine={"src/windows.rs": method}) == []
