"""What a name means in TypeScript and JavaScript."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from elbowroom import limits
from elbowroom.breaks.symbols.language import (
    FaultError,
    Found,
    Language,
    Meaning,
    MissingError,
    Module,
    Site,
    Step,
)
from elbowroom.breaks.symbols.languages.typescript.modules import (
    MOST_CONFIGS,
    Modules,
    is_source,
    is_typed,
)
from elbowroom.breaks.symbols.model import (
    CALL,
    INSTANCE,
    STAR,
    Arguments,
    Definition,
    Kind,
    Project,
    UnsureError,
)

DEFAULT = "default"
PROMISE, AWAIT = "<promise>", "<await>"  # steps that wrap an instance, and unwrap it
# A definition's visibility. LOCAL is not exported, and EXPORT binds no name in its own file.
# A member's is OF_INSTANCE or STATIC, which "private" or "protected" may follow.
LOCAL, EXPORT, OF_INSTANCE, STATIC = "local", "export", "instance", "static"
SCRIPT, COMMONJS = "script", "commonjs"  # an outline's package, unless it is an ES module

_MAY_FORWARD = re.compile(rb"export\s*(?:type\s*)?[*=]|exports")
_AMBIENT = re.compile(
    rb"declare\s+(?:global|module\s*[\"']\S+)\s*[{;\n].*?(?:\n\}|\Z)|/\*\s*globals?\s[^*]*", re.S
)
_MIXES_IN = re.compile(rb"Object\.(?:assign|definePropert\w+)\(\s*(?:[\w$]+\.prototype|global|win)")
_AMBIENT_FILES = ("global.d.ts", "globals.d.ts", "env.d.ts", "types.d.ts", "auto-imports.d.ts")
_OF_OBJECTS = {"constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty"}
_OF_OBJECTS |= {"call", "apply", "bind"}  # an interface may describe a function
_OF_CLASSES = {"name", "length", "prototype"}
_GLOBAL = re.compile(
    r"""(HTML|SVG|CSS|DOM|IDB|RTC|WebGL|GPU|XML|Media|Audio|Performance|Readable|Writable)[A-Z]\w*
    |(Big)?(Int|Uint|Float)\d+\w*Array|(Type|Range|Syntax|Reference|Aggregate|Eval|URI)?Error
    |(Custom|Mouse|Keyboard|Pointer|Touch|Focus|Input|Drag|Wheel|Message|Close|Error|Progress
      |Clipboard|Submit|Storage|Animation|Transition|UI)?Event(Target|Source|Listener|Init)?
    |(Resize|Mutation|Intersection)Observer\w*|(Async)?(Iterable|Iterator|IterableIterator
      |Generator|Disposable)|(Weak|Readonly)?(Map|Set)|(Readonly|Shared)?Array(Like|Buffer\w*)?
    |(set|clear)(Timeout|Interval|Immediate)|(request|cancel)(AnimationFrame|IdleCallback)
    |(en|de)codeURI(Component)?|Text(En|De)coder\w*|(Request|Response|Headers|Body)(Init|Info)?
    |(before|after)(Each|All)?|[fx]?(describe|it)|(local|session)Storage|(inner|outer)(Width|Height)
    |Object|Function|String|Number|Boolean|Symbol|BigInt|Date|RegExp|Math|JSON|Intl|Proxy|Reflect
    |Promise(Like|\w+Result)?|WeakRef|WeakKey|DataView|Atomics|Temporal|NaN|Infinity|undefined
    |Partial|Required|Readonly|Record|Pick|Omit|Exclude|Extract|NonNullable|Awaited|NoInfer
    |(Constructor)?Parameters|(Return|Instance|This)Type|Uppercase|Lowercase|Capitalize|Uncapitalize
    |Property(Key|Descriptor)|IteratorResult|URL(SearchParams|Pattern)?|Abort(Controller|Signal)
    |Blob|File(List|Reader)?|FormData|WebSocket|Worker|Message(Channel|Port)|BroadcastChannel
    |TransformStream|Crypto(Key)?|Node(List|JS)?|Element|Document(Fragment)?|Window|Text|Comment
    |Range|Selection|Image(Data|Bitmap)?|Audio|Option|Location|History|Storage|Cache|Navigator
    |Notification|Animation|Touch|Plugin|Screen|Console|Lock|Report|Buffer|React|JSX|Deno|Bun
    |globalThis|global|window|self|document|navigator|location|history|screen|console|process|crypto
    |performance|fetch|atob|btoa|structuredClone|queueMicrotask|parseInt|parseFloat|isNaN|isFinite
    |escape|unescape|eval|alert|confirm|prompt|open|close|print|postMessage|getComputedStyle
    |matchMedia|(add|remove)EventListener|indexedDB|caches|require|module|exports|arguments
    |__dirname|__filename|test|expect|suite|jest|vi|cy|chrome|browser
    |\w+Constructor(Like)?|(Class|Property|Method|Parameter)\w*Decorator\w*|DecoratorContext
    |(Map|Set|Array)Iterator|ProxyHandler|IArguments|IteratorObject|bigint
    |(Canvas|Offscreen|XR)[A-Z]\w*|TemplateStringsArray|FrameRequestCallback|__[A-Z_]+__
    |define(Props|Emits|Expose|Model|Options|Slots)""",
    re.VERBOSE,
)


class _Promised(Found):
    """An instance that must be awaited first."""


class Resolver(Language):
    constructor = "constructor"

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._modules = Modules(project)

    def module(self, site: Site, spelling: str) -> Meaning:
        path = self._modules.find(site.path, spelling)
        if path is None or not self.exists(path):
            raise MissingError(spelling)
        return Module((path,))

    def lookup(self, site: Site, name: str) -> Meaning:
        for depth in range(len(site.scope), -1, -1):
            found = self.definitions(site.path, (*site.scope[:depth], name))
            if bound := [each for each in found if each.visibility in ("", LOCAL)]:
                return self._followed(site.path, bound)
        if name == "exports" and self.outline(site.path).package == COMMONJS:
            return Module((site.path,))
        if _GLOBAL.fullmatch(name) or self.outline(site.path).package == SCRIPT:
            raise UnsureError
        raise MissingError(name)

    def _followed(self, path: str, definitions: Sequence[Definition]) -> Meaning:
        """An alias of something unknown, such as a library's, is still a name that can be lost."""
        first = definitions[0]
        if all(each.kind is not Kind.ALIAS for each in definitions):
            return Found(path, definitions)
        if first.target and len({(each.kind, each.target) for each in definitions}) == 1:
            with suppress(UnsureError):
                return self.resolve(Site(path, first.name[:-1]), first.target)
        return Found(path, [first._replace(kind=Kind.VALUE, target=None)])

    def in_module(self, site: Site, module: Module, name: str) -> Meaning:
        [path] = module.files
        hidden: list[Found] = []
        if found := self._exported(path, name, set(), hidden):
            return found
        if name == DEFAULT and (self.outline(path).package == COMMONJS or ".d." in path):
            return module
        # Behind a barrel, any file may have a private namesake.
        blamed = (e for e in hidden if e.path == path or e.path in self.project.changed())
        raise MissingError(name, next(blamed, None))

    def _exported(
        self, path: str, name: str, seen: set[str], hidden: list[Found]
    ) -> Meaning | None:
        if path in seen:
            return None
        text = self.project.text(path) or b""
        if seen and name.encode() not in text and not _MAY_FORWARD.search(text):
            self.trail.append(Step(path, (name,)))
            return None
        seen.add(path)
        found = self.definitions(path, (name,))
        if exported := [each for each in found if each.visibility != LOCAL]:
            return self._followed(path, exported)
        if own := [each for each in found if each.kind is not Kind.ALIAS]:
            if ".d." in posixpath.basename(path):  # where `export` may be left out
                return Found(path, own)
            hidden.append(Found(path, own))
        is_sure = not self.outline(path).is_open
        stars = self.definitions(path, (STAR,)) if name != DEFAULT else ()
        start = len(self.trail)
        for star in stars:
            since = len(self.trail)
            try:
                if meaning := self._starred(path, star, name, seen, hidden):
                    del self.trail[start:since]  # the files without the name cannot break it
                    return meaning
            except UnsureError:
                is_sure = False
        if not is_sure:
            raise UnsureError
        return None

    def _starred(
        self, path: str, star: Definition, name: str, seen: set[str], hidden: list[Found]
    ) -> Meaning | None:
        if star.target is None:
            raise UnsureError
        source = self.surely(Site(path), star.target)
        if isinstance(source, Module):
            return self._exported(source.files[0], name, seen, hidden)
        with suppress(MissingError):
            return self.step(Site(path), source, name)
        return None

    def _whole(self, meaning: Meaning) -> Found:
        """A module that is called or extended stands for its `module.exports`."""
        if isinstance(meaning, Module) and self.outline(meaning.files[0]).package == COMMONJS:
            meaning = self.surely(Site(meaning.files[0]), (DEFAULT,))
        if isinstance(meaning, Module):
            raise UnsureError
        return meaning

    def step(self, site: Site, meaning: Meaning, step: str) -> Meaning:
        if isinstance(meaning, _Promised):
            if step != AWAIT:
                raise UnsureError
            return Found(*meaning)
        if step in (PROMISE, AWAIT):
            if isinstance(meaning, Found) and meaning.is_instance:
                return _Promised(*meaning) if step == PROMISE else meaning
            if isinstance(meaning, Module) or meaning.definitions[0].kind is not Kind.VALUE:
                raise UnsureError
        if step in (CALL, INSTANCE):
            meaning = self._whole(meaning)
            # A type and a value may have one name.
            types = [each for each in meaning.definitions if each.kind is Kind.TYPE]
            values = [each for each in meaning.definitions if each.kind is not Kind.TYPE]
            if step == INSTANCE and not types:
                raise UnsureError
            meaning = meaning._replace(definitions=values or types if step == CALL else types)
        return super().step(site, meaning, step)

    def member(self, site: Site, owner: Found, name: str) -> Meaning:
        own_name = owner.definitions[0].name
        found = [
            each
            for each in self.definitions(owner.path, (*own_name, name))
            if each.visibility.startswith(OF_INSTANCE) == owner.is_instance
        ]
        if visible := [each for each in found if self.can_see(site, owner.path, each)]:
            return self._followed(owner.path, visible)
        hidden = Found(owner.path, found) if found else None
        for base in (base for definition in owner.definitions for base in definition.bases):
            parent = self._whole(self.surely(Site(owner.path, own_name[:-1]), base))
            if any(each.kind is not Kind.TYPE for each in parent.definitions):
                raise UnsureError
            try:
                return self.member(site, parent._replace(is_instance=owner.is_instance), name)
            except MissingError as error:
                hidden = hidden or error.found
        if not hidden and self._may_have(owner, name):
            raise UnsureError
        raise MissingError(name, hidden)

    def _may_have(self, owner: Found, name: str) -> bool:
        if name in _OF_OBJECTS or (name in _OF_CLASSES and not owner.is_instance):
            return name != self.constructor or not owner.is_instance
        if any(each.is_open for each in owner.definitions):
            return True
        if is_typed(owner.path):  # a script's interfaces and namespaces merge with other files'
            return self.outline(owner.path).package == SCRIPT
        text = self.project.text(owner.path) or b""
        own = re.escape(owner.definitions[0].name[-1].encode())
        patched = rb"\(\s*%b\s*[,)]|\b%b(?:\[|\.prototype(?!\.))" % (own, own)
        return bool(re.search(patched, text)) or _assigns(text, name)

    def can_see(self, site: Site, path: str, definition: Definition) -> bool:
        if not is_typed(site.path):
            return True
        if definition.visibility.endswith("private"):
            return site.path == path and bool(site.scope)
        if definition.visibility.endswith("protected"):
            return bool(site.scope)
        return definition.visibility != LOCAL or site.path == path

    def check_call(self, site: Site, called: Found, arguments: Arguments) -> None:
        if is_typed(site.path) and b"@ts-nocheck" not in (self.project.text(site.path) or b""):
            super().check_call(site, called, arguments)

    def is_certain(self, fault: FaultError) -> bool:
        """Any file can supply a global, add to another's type, or say that a module is built."""
        word = posixpath.basename(fault.name).partition(".")[0] or fault.name
        is_named = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(word.encode())).search
        is_alone = len({step.path for step in self.trail}) == 1
        if is_alone and not fault.found and self.project.find("nuxt.config.ts"):
            return False  # Nuxt imports names by itself
        ambient = [path for name in _AMBIENT_FILES for path in self.project.find(name)]
        for path in [*self.project.changed()[: limits.SOURCE_FILES], *ambient[:MOST_CONFIGS]]:
            is_setting = path.endswith(".gitignore") or ".config." in path
            with suppress(UnsureError):
                if self._modules.is_manifest_of(path, fault.name):  # a package that is new
                    return False
                text = self.project.text(path) if is_setting or is_source(path) else None
                if text and is_named(text) and (is_setting or self._supplies(path, text, fault)):
                    return False
        return True

    def _supplies(self, path: str, text: bytes, fault: FaultError) -> bool:
        name = re.escape(fault.name.encode())
        if any(re.search(rb"(?<!\w)%b(?!\w)" % name, each) for each in _AMBIENT.findall(text)):
            return True
        if fault.found:
            return False
        if re.search(rb"\b(?:globalThis|global|window|prototype)\.%b\s*=(?!=)" % name, text):
            return True
        if not is_typed(path) and (_MIXES_IN.search(text) or _assigns(text, fault.name, own=False)):
            return True
        outline = self.outline(path)
        is_global = outline.package == SCRIPT and bool(outline.named((fault.name,)))
        return is_global and all(step.path != path for step in self.trail)


def _assigns(text: bytes, name: str, *, own: bool = True) -> bool:
    """Without `own`, what is assigned to `this` or `exports` does not count."""
    start = b"" if own else rb"(?<!this)(?<!exports)"
    return bool(re.search(start + rb"\.%b\s*(?:\?\?|\|\|)?=(?!=)" % re.escape(name.encode()), text))
