import os

from playwright.sync_api import expect


def picture(page, name):
    """With DASHBOARD_PICTURES set to a folder, saves the page in both themes, wide and narrow."""
    if folder := os.environ.get("DASHBOARD_PICTURES"):
        for theme, width in (("dark", 390), ("light", 390), ("dark", 1280), ("light", 1280)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 720})
            expect(page.locator("html")).to_have_css("color-scheme", theme)
            page.screenshot(path=f"{folder}/{name}-{theme}-{width}.png", full_page=True)
