"""TypeScript and JavaScript, with JSX.

It reads ES modules, CommonJS and `await import()`. A lost `export`, and a member made `private` or
`protected`, count as breaks.

Not found:
- The number of arguments, unless both the call and the function are TypeScript.
- A component's props; members of unions, type parameters, mapped types and mixins; types in JSDoc.
- A bundler's own aliases, `.vue` and `.svelte` files, and a change to a `tsconfig.json` or
  `package.json` alone.
- A lost name that a common global also has, such as `fetch`; names shared between plain scripts;
  lines under `@ts-ignore` or `@ts-expect-error`.
"""

from elbowroom.breaks.symbols.languages.typescript.reading import TypeScript

LANGUAGE = TypeScript
