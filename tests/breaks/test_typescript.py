"""Each case is the files beside BASE, the other side's change, mine, and what I am told."""

import pytest

from elbowroom.breaks.model import Change

MONEY, CART, OLD, NEW = "src/money.ts", "src/cart.ts", "src/old.js", "src/new.ts"
BASE = {
    MONEY: """
        export function toCents(amount: number) {
          return Math.round(amount * 100);
        }

        export const format = (cents: number) => `${cents}`;

        export enum Coin { Penny, Dime }

        export default function tax(net: number) {
          return net / 5;
        }
    """,
    CART: """
        import { useState } from "react";

        export class Base {}

        export class Cart extends Base {
          constructor(public owner: string) {
            super();
          }

          total(): number {
            return 0;
          }

          clear() {}
        }

        export function emptyCart(): Cart {
          return new Cart("");
        }
    """,
    OLD: """
        function pad(text) {
          return ` ${text}`;
        }

        module.exports = { pad };
    """,
    "src/index.ts": 'export * from "./cart";\nexport * from "./money";\n',
}
RENAME = {MONEY: [("toCents", "inCents")]}
RENAME_METHOD = {CART: [("total()", "sum()")]}
RENAME_PAD = {OLD: [("pad", "indent")]}
NO_TOTAL = ("  total(): number {\n    return 0;\n  }\n", "")
NO_IMPORT = {CART: [('import { useState } from "react";\n', "")]}
ONE_MORE = {MONEY: [("amount: number", "amount: number, unit: string")]}
CALL = {NEW: 'import { toCents } from "./money";\ntoCents(1);\n'}
WORKSPACE = {
    "package.json": '{"workspaces": ["src", "app"]}',
    "src/package.json": '{"name": "@shop/core", "exports": {".": {"types": "./index.ts"}}}',
}


def importing(names, source, code="", path=NEW):
    return {path: f'import {names} from "{source}";\n{code}\n'}


def with_cart(code):
    return importing("{ Base, Cart, emptyCart }", "./cart", code)


def in_cart(code):
    return {CART: [('  return new Cart("");', f'  {code}\n  return new Cart("");')]}


TOTAL = with_cart("export const f = (cart: Cart) => cart.total();")
PAD = {"src/new.js": 'const { pad } = require("./old");\npad("a");\n'}

BROKEN = {
    "alias": ({}, RENAME, importing("{ toCents as c }", "./money.js"), Change.RENAMED),
    "barrel": ({}, RENAME, importing("* as shop", ".", "shop.toCents(1);"), Change.RENAMED),
    "namespace in a barrel": (
        {"src/all.ts": 'export type * from "./cart";\nexport * as money from "./money";\n'},
        RENAME,
        importing("{ money }", "./all", "money.toCents(1);"),
        Change.RENAMED,
    ),
    "forms that the grammar lacks": (
        {
            MONEY: BASE[MONEY]
            + """
                interface Rate<in out T> {
                  (a: T): T
                  /** Or of any type. */
                  <U>(a: U): (any) => U
                }
            """
        },
        RENAME,
        CALL,
        Change.RENAMED,
    ),
    "beside a global declaration": (
        {},
        {MONEY: [*ONE_MORE[MONEY], ("export function", "declare global {\n}\nexport function")]},
        CALL,
        Change.PARAMETERS,
    ),
    "dynamic import": (
        {},
        RENAME,
        {NEW: 'export async function f() {\n  const { toCents } = await import("./money");\n}\n'},
        Change.RENAMED,
    ),
    "tsconfig": (
        {
            "tsconfig.json": '{"extends": "./config/base", /* shared */}',
            "config/base.json": '{"compilerOptions": {"paths": {"@/*": ["../src/*",]}}} // end',
        },
        RENAME,
        importing("{ toCents }", "@/money"),
        Change.RENAMED,
    ),
    "workspace": (
        WORKSPACE,
        RENAME,
        importing("{ toCents }", "@shop/core", path="app/main.ts"),
        Change.RENAMED,
    ),
    "component": (
        {},
        {CART: [("Base", "Root")]},
        importing("* as ui", "./cart", "export const a = <ui.Base />;", "src/new.tsx"),
        Change.RENAMED,
    ),
    "enum member": (
        {},
        {MONEY: [(", Dime", "")]},
        importing("{ Coin }", "./money", "Coin.Dime;"),
        Change.REMOVED,
    ),
    "export dropped": (
        {},
        {MONEY: [("export function", "function")]},
        importing("{ toCents }", "./index"),
        Change.HIDDEN,
    ),
    "barrel shrunk": (
        {},
        {"src/index.ts": [('export * from "./money";\n', "")]},
        importing("{ toCents }", "./index"),
        Change.REMOVED,
    ),
    "module removed": ({}, {OLD: None}, PAD, Change.MODULE_REMOVED),
    "require": ({}, RENAME_PAD, PAD, Change.RENAMED),
    "class as a module": (
        {"src/box.js": "module.exports = class {\n  open() {}\n};\n"},
        {"src/box.js": [("open", "unlock")]},
        {"src/new.js": 'const Box = require("./box");\nnew Box().open();\n'},
        Change.RENAMED,
    ),
    "typed receiver": ({}, RENAME_METHOD, TOTAL, Change.RENAMED),
    "result": ({}, RENAME_METHOD, with_cart("emptyCart().total();"), Change.RENAMED),
    "awaited": (
        {},
        RENAME_METHOD,
        with_cart("async (later: Promise<Cart>) => (await later).total();"),
        Change.RENAMED,
    ),
    "predicate": (
        {CART: BASE[CART].replace("clear", "isEmpty")},
        {CART: [("isEmpty() {}", "")]},
        with_cart("(cart: Cart) => cart.isEmpty();"),
        Change.REMOVED,
    ),
    "this": (
        {},
        RENAME_METHOD,
        with_cart("class Big extends Cart {\n  twice = () => this.total() * 2;\n}"),
        Change.RENAMED,
    ),
    "private": ({}, {CART: [("total()", "private total()")]}, TOTAL, Change.HIDDEN),
    "parameter property": (
        {},
        {CART: [("public owner", "owner")]},
        with_cart('const { owner } = new Cart("a");'),
        Change.REMOVED,
    ),
    "arrow function": (
        {},
        {MONEY: [("(cents: number)", "(cents: number, sign: string)")]},
        importing("{ format }", "./money", "format(1);"),
        Change.PARAMETERS,
    ),
    "default export": (
        {},
        {MONEY: [("net: number", "net: number, rate: number")]},
        importing("vat", "./money", "vat(1);"),
        Change.PARAMETERS,
    ),
    "super": (
        {},
        {CART: [("owner: string", "owner: string, id: number"), ('("")', '("", 0)')]},
        with_cart('class Big extends Cart {\n  constructor() {\n    super("a");\n  }\n}'),
        Change.PARAMETERS,
    ),
    "library import": ({}, NO_IMPORT, in_cart("useState(0);"), Change.IMPORT_DROPPED),
    "twice": (
        {},
        {MONEY: [("export function", "const RATE = 1;\n\nexport function")]},
        {MONEY: [("export default", "const RATE = 2;\n\nexport default")]},
        Change.DEFINED_TWICE,
    ),
}

SOUND = {
    "old name exported": (
        {},
        {MONEY: [("toCents", "inCents"), ("export enum", "export { inCents as toCents };\nenum")]},
        CALL,
    ),
    "moved behind a star": (
        {},
        {MONEY: 'export * from "./cents";\n', "src/cents.ts": "export const toCents = (a) => a;\n"},
        CALL,
    ),
    "moved to a library": ({}, {MONEY: 'export * from "money";\n'}, CALL),
    "became a folder": (
        {},
        {MONEY: None, "src/money/index.tsx": "export const { toCents } = globalThis.money;\n"},
        CALL,
    ),
    "became JSON": ({}, {OLD: None, "src/old.json": '{"pad": 1}'}, PAD),
    "assigned exports": (
        {},
        {OLD: [("module.exports = {", "Object.assign(exports, {"), ("};", "});")]},
        PAD,
    ),
    "overload": (
        {},
        {
            MONEY: [
                (
                    "export function toCents(amount: number) {",
                    "export function toCents(amount: number): number;\n"
                    "export function toCents(amount: number, unit: string): number;\n"
                    "export function toCents(amount: number, unit: unknown = 0) {",
                )
            ]
        },
        CALL,
    ),
    "void parameter": ({}, {MONEY: [("amount: number", "amount: number, _: void")]}, CALL),
    "called from JavaScript": (
        {},
        ONE_MORE,
        importing("{ toCents }", "./money", "toCents(1);", "src/new.js"),
    ),
    "spread": ({}, ONE_MORE, importing("{ toCents }", "./money", "toCents(...([] as any));")),
    "moved to the base": ({}, {CART: [NO_TOTAL, ("Base {}", "Base { total = () => 0 }")]}, TOTAL),
    "moved to a mixin": ({}, {CART: [NO_TOTAL, ("extends Base", "extends summed(Base)")]}, TOTAL),
    "merged interface": (
        {},
        {CART: [NO_TOTAL, ("Base {}", "Base {}\nexport interface Cart { total(): number }")]},
        TOTAL,
    ),
    "augmented elsewhere": (
        {},
        {
            CART: [NO_TOTAL],
            "src/sum.ts": 'export {};\ndeclare module "./cart" { interface Cart { total(): 0 } }\n',
        },
        TOTAL,
    ),
    "narrowed": (
        {CART: "export class Cart {\n  total() {}\n}\n\nexport class Big extends Cart {}\n"},
        {CART: "export class Cart {}\n\nexport class Big extends Cart {\n  total() {}\n}\n"},
        importing("{ Big, Cart }", "./cart", "(c: Cart) => c instanceof Big && c.total();"),
    ),
    "protected": (
        {},
        {CART: [("total()", "protected total()")]},
        with_cart("class Big extends Cart {\n  twice() { return super.total() * 2; }\n}"),
    ),
    "shadowed": (
        {},
        NO_IMPORT,
        in_cart(
            "{ useState(); if (1) { var useState; } }\n[].map(({ a: [useState] }) => useState());"
        ),
    ),
    "global": (
        {CART: 'import fetch from "node-fetch";\n\nexport function f() {\n  return 1;\n}\n'},
        {CART: [('import fetch from "node-fetch";\n', "")]},
        {CART: [("return 1", 'return fetch("/")')]},
    ),
    "declared global": (
        {},
        NO_IMPORT | {"src/hooks.d.ts": "declare function useState(a: number): void;\n"},
        in_cart("useState(0);"),
    ),
    "a type and a value": (
        {},
        {MONEY: [("export function", "type Rate = number;\n\nexport function")]},
        {MONEY: [("export default", "const Rate = 2;\n\nexport default")]},
    ),
    "became a package": (
        {
            "tsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}',
            "package.json": '{"workspaces": ["money"]}',
        },
        {MONEY: None, "money/index.ts": BASE[MONEY], "money/package.json": '{"name": "money"}'},
        importing("{ toCents }", "money"),
    ),
    "published package": (
        WORKSPACE | {"app/package.json": '{"dependencies": {"@shop/core": "^1.0.0"}}'},
        RENAME,
        importing("{ toCents }", "@shop/core", path="app/main.ts"),
    ),
}


@pytest.mark.parametrize(("more", "theirs", "mine", "change"), BROKEN.values(), ids=BROKEN)
def test_a_break_is_found(merging, more, theirs, mine, change):
    found = merging(BASE | more, theirs=theirs, mine=mine)
    assert {each.change for each in found} == {change}


@pytest.mark.parametrize(("more", "theirs", "mine"), SOUND.values(), ids=SOUND)
def test_a_sound_merge_raises_nothing(merging, more, theirs, mine):
    assert merging(BASE | more, theirs=theirs, mine=mine) == []
