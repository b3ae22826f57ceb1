"""TypeScript and JavaScript, with JSX."""

from elbowroom.breaks.symbols.languages.typescript.reading import TypeScript

LANGUAGE = TypeScript
