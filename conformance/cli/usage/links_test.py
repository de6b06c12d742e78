"""Every link in the manual leads somewhere, and the README leads to every page."""

import unittest

from pages import PAGES, anchors, links


class Links(unittest.TestCase):
    def test_every_link_has_its_file_and_heading(self) -> None:
        headings = {page: list(anchors(page)) for page in PAGES}
        for page in PAGES:
            for link in links(page):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = (page.parent / path).resolve() if path else page
                    self.assertTrue(target.exists(), "there is no such file")
                    if anchor:
                        self.assertIn(anchor, headings.get(target, []))

    def test_the_readme_lists_every_page(self) -> None:
        readme, *others = PAGES
        listed = {readme.parent / link for link in links(readme)}
        self.assertEqual([page.name for page in others if page not in listed], [])


if __name__ == "__main__":
    unittest.main()
