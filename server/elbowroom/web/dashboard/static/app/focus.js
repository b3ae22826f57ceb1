// A browser drops the focus when its element goes. It is passed to what has taken that place.

// Each of an element's ancestors, the nearest first, with the index of the child that leads to it.
function placesOf(element) {
  const parent = element.parentElement;
  return parent ? [[parent, [...parent.children].indexOf(element)], ...placesOf(parent)] : [];
}

export function keepFocus() {
  let last = null;
  addEventListener("focusin", ({ target }) => (last = { target, places: placesOf(target) }));
  addEventListener("pointerdown", () => (last = null));
  function changed() {
    if (!last || last.target.isConnected || document.activeElement !== document.body) return;
    const [parent, index] = last.places.find(([each]) => each.isConnected);
    last = null;
    if (parent === document.body) return;
    const heir = parent.children[index] ?? parent.lastElementChild ?? document.querySelector("main");
    if (heir.tabIndex < 0) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }
  new MutationObserver(changed).observe(document.body, { childList: true, subtree: true });
}
